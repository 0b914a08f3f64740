"""Ridge regression."""

import numpy as np

from cogstruct.linear.decoder import REGRESSION_SCALINGS, LinearRegressor, row_space, scaled
from cogstruct.training import Candidates, Training

ALPHAS = np.logspace(4, -3, 15).tolist()


def candidates(training: Training) -> Candidates:
    mean = training.outcome.mean()
    for scaler, values, grid in scaled(training, REGRESSION_SCALINGS, alpha=ALPHAS):
        coordinates, basis = row_space(values)
        power, signal = (coordinates**2).sum(axis=0), (training.outcome - mean) @ coordinates
        for settings in grid:
            coef = signal / (power + settings["alpha"]) @ basis
            yield settings, LinearRegressor().with_weights(coef, mean).on_raw_values(scaler)
