"""One-vs-all linear SVM, solved on the Gram matrix."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.svm import SVC, LinearSVC

from cogstruct.models.classes import balance
from cogstruct.models.linear.fitting import linear_fit, scaled
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Candidates, Training

C_GRID = (1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1e3)
# Above this many maps the Gram matrix is too large, and liblinear's cost stays linear.
MAX_GRAM_MAPS = 4000
MAX_STEPS = 10_000_000  # without a limit, rounding can keep libsvm cycling for ever


class SVM:
    """Hinge-loss SVMs of each class against the rest. Every class weighs the same."""

    def __init__(self, values: np.ndarray, labels: np.ndarray, seed: int) -> None:
        self.values, self.seed = values, seed
        self.classes, self.weights = np.unique(labels), balance(labels)
        self.sides = labels == self.classes[:, None]
        self.gram = (values @ values.T).astype(float) if len(values) <= MAX_GRAM_MAPS else None
        self._last: list[Any] = [None] * len(self.classes)

    def fit(self, C: float) -> Linear:
        if self.gram is None:
            solver = LinearSVC(C=C, loss="hinge", random_state=self.seed)
            fits = [clone(solver).fit(self.values, side, self.weights) for side in self.sides]
            coef = np.vstack([fit.coef_ for fit in fits])
        else:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                fits = self._last = [
                    self._solved(side, C, last)
                    for side, last in zip(self.sides, self._last, strict=True)
                ]
            duals = np.zeros(self.sides.shape, self.values.dtype)
            for row, fit in zip(duals, fits, strict=True):
                row[fit.support_] = fit.dual_coef_[0]
            coef = duals @ self.values
        return Linear(coef, np.concatenate([fit.intercept_ for fit in fits]), self.classes)

    def _solved(self, side: np.ndarray, C: float, last: SVC | None) -> SVC:
        """Once no dual is at its bound, the margin is hard, and a larger C changes nothing."""
        if last is not None and last.fit_status_ == 0:
            bounds = min(C, last.C) * self.weights[last.support_]
            if np.all(np.abs(last.dual_coef_[0]) < 0.999 * bounds):
                return last
        return SVC(C=C, kernel="precomputed", max_iter=MAX_STEPS).fit(self.gram, side, self.weights)


def candidates(training: Training) -> Candidates:
    for scaler, values, grid in scaled(training, C=training.options.get("C", C_GRID)):
        svm = SVM(values, training.outcome, training.seed)
        for settings in grid:
            yield settings, linear_fit(svm.fit(settings["C"]), scaler)
