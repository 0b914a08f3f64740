"""Predictions from BSL's posterior."""

import numpy as np

from cogstruct.archive import record
from cogstruct.models.predictor import Predictor
from cogstruct.models.scaling import rescaled
from cogstruct.spaces.geometry import Mask
from cogstruct.spaces.lattice import geometry_of


@record("clustered covariance")
class Covariance:
    """The prior's C for each output, over voxels less ``center`` and divided by ``scale``."""

    mask: Mask
    center: np.ndarray
    scale: np.ndarray
    nugget: np.ndarray
    variance: np.ndarray
    smoothness: np.ndarray

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return (values - self.center) / self.scale

    def times(self, values: np.ndarray, output: int) -> np.ndarray:
        if not self.smoothness.any():
            return (self.nugget[output] + self.variance[output]) * values
        geometry, root = geometry_of(self.mask, values.shape[1]), np.sqrt(self.variance[output])
        smooth = geometry.correlated((root * values).T, self.smoothness[output]).T
        return self.nugget[output] * values + root * smooth


@record("gaussian posterior")
class GaussianPosterior(Predictor):
    classes = None

    prior: Covariance
    coef: np.ndarray
    intercept: float
    factor: np.ndarray
    unit: float  # of the target
    noise: float  # the variance of a new observation and of the intercept
    spread: float
    scaling: str = "none"  # of each map
    departures: np.ndarray | None = None  # rows whose products add to the weights' covariance

    def scores(self, values: np.ndarray) -> np.ndarray:
        return rescaled(values, self.scaling) @ self.coef + self.intercept

    def estimate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = self.prior.scaled(rescaled(values, self.scaling))
        spread = self.prior.times(scaled, 0)
        latent = np.vecdot(scaled, spread) - np.sum((spread @ self.factor.T) ** 2, axis=1)
        if self.departures is not None:
            latent += np.sum((scaled @ self.departures.T) ** 2, axis=1)
        sd = self.spread * np.sqrt(latent.clip(0) * self.unit**2 + self.noise)
        return self.scores(values), sd
