"""Linear discriminant analysis with the within-class covariance shrunk towards a sphere."""

import numpy as np

from cogstruct.models.classes import class_means
from cogstruct.models.linear.fitting import linear_fit, row_space, scaled
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Candidates, Training

SHRINKAGES = (0.99, 0.95, 0.9, 0.7, 0.5, 0.3, 0.1, 0.03)


def candidates(training: Training) -> Candidates:
    classes, codes, counts = np.unique(training.outcome, return_inverse=True, return_counts=True)
    for scaler, values, grid in scaled(training, shrinkage=SHRINKAGES):
        means = class_means(values, codes)
        residuals, axes = row_space(values - means[codes])
        variances = (residuals**2).mean(axis=0)
        mean_variance = max(variances.sum(), 1e-12) / values.shape[1]
        along = means @ axes.T
        for settings in grid:
            sphere = settings["shrinkage"] * mean_variance
            spread = (1 - settings["shrinkage"]) * variances
            # The inverse of sphere·I + axesᵀ diag(spread) axes, never formed.
            coef = (means - (along * (spread / (spread + sphere))) @ axes) / sphere
            # The mean of a small class is noisy, and so looks farther from every new map.
            leverages = residuals**2 @ (1 / (spread + sphere))
            own = (1 - settings["shrinkage"]) * leverages / len(codes)
            noise = np.mean(leverages / np.maximum(1 - own, 0.05)) / counts
            intercept = (noise - noise.mean() - (coef * means).sum(axis=1)) / 2
            intercept -= np.log(len(classes))
            yield settings, linear_fit(Linear(coef, intercept, classes), scaler)
