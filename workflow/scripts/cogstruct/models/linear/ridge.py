"""Ridge regression."""

import numpy as np

from cogstruct.models.linear.fitting import REGRESSION_SCALINGS, linear_fit, row_space, scaled
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Candidates, Training

ALPHAS = np.logspace(4, -3, 15).tolist()


def candidates(training: Training) -> Candidates:
    mean = training.outcome.mean()
    for scaler, values, grid in scaled(training, REGRESSION_SCALINGS, alpha=ALPHAS):
        coordinates, basis = row_space(values)
        power, signal = (coordinates**2).sum(axis=0), (training.outcome - mean) @ coordinates
        for settings in grid:
            coef = signal / (power + settings["alpha"]) @ basis
            yield settings, linear_fit(Linear(coef, mean), scaler)
