"""Multinomial logistic regression with an L2 penalty."""

from sklearn.linear_model import LogisticRegression

from cogstruct.models.classes import balance
from cogstruct.models.linear.fitting import linear_fit, row_space, scaled
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Candidates, Training

C_GRID = (0.1, 1.0, 10.0, 100.0, 1e3, 1e4)


def candidates(training: Training) -> Candidates:
    for scaler, values, grid in scaled(training, C=C_GRID):
        coordinates, basis = row_space(values)
        solver = LogisticRegression(solver="newton-cg", warm_start=True, max_iter=200, tol=1e-5)
        for settings in grid:
            # C multiplies the loss, as weights do, whatever a scikit-learn release calls it.
            solver.fit(coordinates, training.outcome, settings["C"] * balance(training.outcome))
            linear = Linear.of_solver(solver.coef_ @ basis, solver.intercept_, solver.classes_)
            yield settings, linear_fit(linear, scaler, solver.n_iter_.max() < solver.max_iter)
