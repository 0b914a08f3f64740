"""Class means, and the covariance of what is left: how people and scans differ."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from cogstruct.models.classes import class_means

MAX_RANK = 600


class Classes:
    """``values`` are scaled voxels, and ``codes`` count the classes from 0.

    The noise covariance is the residuals' own, in units of its mean variance, plus ``ridge`` · I.
    """

    def __init__(self, values: np.ndarray, codes: np.ndarray, n_classes: int, seed: int) -> None:
        self.means = class_means(values, codes, np.arange(n_classes))
        residuals = self.means[codes]
        np.subtract(values, residuals, out=residuals)
        mean_variance = float(np.vecdot(residuals, residuals).sum()) / values.shape[1]
        power, self.axes = _principal_axes(residuals, seed)
        self.power = power / max(mean_variance, 1e-30)

    def whiten(self, maps: np.ndarray, ridge: float) -> np.ndarray:
        """Each row times the inverse covariance."""
        share = (self.power / (self.power + ridge)).astype(self.axes.dtype)
        return (maps - (maps @ self.axes.T * share) @ self.axes) / np.float32(ridge)

    def projection(self, topics: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        """F and R such that ‖F x − R θ‖ is, but for a constant, x's distance from θ's mixture."""
        whitened = self.whiten(topics, ridge)
        power, vectors = np.linalg.eigh((whitened @ topics.T).astype(float))
        root = np.sqrt(np.maximum(power, 1e-6 * power[-1]) + 1e-30)
        return (vectors / root).T.astype(whitened.dtype) @ whitened, (vectors * root).T


def _principal_axes(values: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The sum of squares along each, largest first, and the axes as rows."""
    if len(values) > 2 * MAX_RANK:
        _, sizes, axes = randomized_svd(values, MAX_RANK, n_iter=1, random_state=seed)
        return sizes**2, axes
    power, vectors = np.linalg.eigh(values @ values.T)
    keep = np.flatnonzero(power > 1e-5 * power[-1])[::-1]
    return power[keep], (vectors[:, keep] / np.sqrt(power[keep])).T @ values
