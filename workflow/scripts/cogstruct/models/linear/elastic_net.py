"""Elastic net regression, along a path of penalties."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet

from cogstruct.models.linear.fitting import REGRESSION_SCALINGS, linear_fit, scaled
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Candidates, Training

# Shares of the smallest penalty that leaves no weight: the same for any units and voxel size.
PENALTIES = np.logspace(0, -2, 13).round(4).tolist()


def candidates(training: Training, l1_ratios: Sequence[float] = (0.5, 0.1, 0.02)) -> Candidates:
    mean, sd = training.outcome.mean(), training.outcome.std() or 1.0
    target = ((training.outcome - mean) / sd).astype(np.float32)
    axes = {"l1_ratio": l1_ratios, "penalty": PENALTIES}
    for scaler, values, grid in scaled(training, REGRESSION_SCALINGS, **axes):
        gain = np.float32(np.sqrt(values.shape[1]))  # l1_ratio assumes voxels of unit variance
        values = np.asfortranarray(values * gain, np.float32)
        largest = max(float(np.abs(target @ values).max()) / len(target), 1e-12)
        solver = ElasticNet(fit_intercept=False, warm_start=True, copy_X=False, tol=1e-3)
        for settings in grid:
            alpha = settings["penalty"] * largest / settings["l1_ratio"]
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                solver.set_params(alpha=alpha, l1_ratio=settings["l1_ratio"]).fit(values, target)
            linear = Linear(solver.coef_ * gain * sd, mean)
            yield settings, linear_fit(linear, scaler, solver.n_iter_ < solver.max_iter)
