"""Class means, and the covariance of what is left: how people and scans differ."""

import numpy as np
from scipy.linalg import eigh
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from cogstruct.models.classes import class_means
from cogstruct.models.scaling import floored
from cogstruct.spaces.geometry import Mask
from cogstruct.spaces.lattice import geometry_of

MAX_RANK = 600
SHARED, REACH = 0.75, 1.2  # how much of a blur is taken from a map, and its SD in voxels


class Classes:
    """``values`` are scaled voxels, and ``codes`` count the classes from 0.

    The noise covariance is the residuals' own, in units of its mean variance, plus ``ridge`` · I.
    """

    def __init__(self, values: np.ndarray, codes: np.ndarray, n_classes: int, seed: int) -> None:
        self.means = class_means(values, codes, np.arange(n_classes))
        self.counts = np.bincount(codes, minlength=n_classes).clip(1)
        residuals = self.means[codes]
        np.subtract(values, residuals, out=residuals)
        mean_variance = float(np.vecdot(residuals, residuals).sum()) / values.shape[1]
        power, self._turn, self._basis = _principal_axes(residuals, seed)
        self.power = power / max(mean_variance, 1e-30)

    def axes(self, count: int) -> np.ndarray:
        """The noise's first principal axes, as rows."""
        return self._turn[:count] @ self._basis

    def along_axes(self, maps: np.ndarray) -> np.ndarray:
        return maps @ self._basis.T @ self._turn.T

    def share(self, ridge: float) -> np.ndarray:
        """What whitening takes from each axis."""
        return (self.power / (self.power + ridge)).astype(self._basis.dtype)

    def whiten(self, maps: np.ndarray, ridge: float) -> np.ndarray:
        """Each row times the inverse covariance."""
        taken = self.along_axes(maps) * self.share(ridge) @ self._turn @ self._basis
        return (maps - taken) / np.float32(ridge)

    def discriminants(self, ridge: float) -> np.ndarray:
        """Classes × columns, then a column of intercepts."""
        whitened = self.whiten(self.means, ridge)
        return np.c_[whitened, -np.vecdot(whitened, self.means) / 2]

    def projection(self, topics: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        """Filters that give a map's loadings on ``topics``, by generalised least squares; and the
        discriminants of the classes in those loadings.
        """
        whitened = self.whiten(topics, ridge)
        overlaps = self.means @ whitened.T
        inverse = np.linalg.pinv(topics @ whitened.T, rtol=1e-6, hermitian=True)
        return inverse @ whitened, np.c_[overlaps, -np.vecdot(overlaps @ inverse, overlaps) / 2]


class Scaling:
    """Voxels in SDs of their noise and, given a ``mask``, less what their neighbours share.

    Noise is smooth, in more directions than a study has maps to learn.
    """

    def __init__(self, values: np.ndarray, codes: np.ndarray, mask: Mask) -> None:
        means = class_means(values, codes, np.arange(codes.max() + 1))  # a fold may lack a class
        sd = (values - means[codes]).std(axis=0)
        self.scale = floored(sd, 1e-4 * float(np.sqrt(np.vecdot(values, values).mean() / len(sd))))
        self.scale[self.scale == 0] = 1
        self.geometry = None if mask is None else geometry_of(mask, len(sd))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self._sharpened(values / self.scale)

    def on_maps(self, filters: np.ndarray) -> np.ndarray:
        """Filters for scaled maps, as filters for the maps themselves."""
        return self._sharpened(filters) / self.scale

    def _sharpened(self, values: np.ndarray) -> np.ndarray:
        """Symmetric, so that it serves for filters too."""
        if self.geometry is None:
            return values
        edges = self.geometry.blur(np.ones((values.shape[1], 1), values.dtype), REACH) ** -0.5
        sharpened = values.copy()
        for rows in gen_batches(len(values), 128):
            sharpened[rows] -= (
                SHARED * (edges * self.geometry.blur(edges * values[rows].T, REACH)).T
            )
        return sharpened


def _principal_axes(values: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sum of squares along each, largest first, and two factors whose product is the axes."""
    if len(values) > 2 * MAX_RANK:
        _, sizes, axes = randomized_svd(values, MAX_RANK, n_iter=1, random_state=seed)
        return sizes**2, np.eye(len(axes), dtype=axes.dtype), axes
    power, vectors = eigh(values @ values.T, driver="evd")
    keep = np.flatnonzero(power > 1e-5 * power[-1])[::-1]
    return power[keep], (vectors[:, keep] / np.sqrt(power[keep])).T, values
