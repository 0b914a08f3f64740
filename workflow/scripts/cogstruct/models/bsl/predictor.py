"""Predictions from BSL's posterior."""

import numpy as np
from scipy.special import softmax

from cogstruct.archive import record
from cogstruct.models.bsl.smoothness import correlations
from cogstruct.models.predictor import Predictor, as_scores
from cogstruct.spaces.lattice import Lattice


@record("clustered covariance")
class Covariance:
    """The prior's C for each output, over voxels less ``center`` and divided by ``scale``."""

    mask: np.ndarray | None
    center: np.ndarray
    scale: np.ndarray
    nugget: np.ndarray
    variance: np.ndarray
    smoothness: np.ndarray

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return (values - self.center) / self.scale

    def times(self, values: np.ndarray, output: int) -> np.ndarray:
        lattice, root = Lattice(self.mask, values.shape[1]), np.sqrt(self.variance[output])
        matrices = [matrix for matrix, _ in correlations(lattice.shape, self.smoothness[output])]
        return self.nugget[output] * values + root * lattice.convolve((root * values).T, matrices).T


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

    def mean(self, values: np.ndarray) -> np.ndarray:
        return values @ self.coef + self.intercept

    def estimate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = self.prior.scaled(values)
        spread = self.prior.times(scaled, 0)
        latent = np.vecdot(scaled, spread) - np.sum((spread @ self.factor.T) ** 2, axis=1)
        return self.mean(values), self.spread * np.sqrt(latent.clip(0) * self.unit**2 + self.noise)


@record("laplace posterior")
class LaplacePosterior(Predictor):
    classes: np.ndarray
    prior: Covariance
    intercept_variance: float
    weights: np.ndarray
    offsets: np.ndarray
    axes: np.ndarray
    sizes: np.ndarray
    factors: np.ndarray
    draws: np.ndarray
    bias: np.ndarray
    spread: float

    def latent(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, constant = self.prior.scaled(values), self.intercept_variance
        own, shared = [], []
        for output, factor in enumerate(self.factors):
            spread = self.prior.times(values, output)
            projected = np.c_[spread, np.full(len(values), constant)] @ self.axes.T
            shared.append(projected @ factor.T)
            explained = np.vecdot(shared[-1][:, : len(self.sizes)], projected * self.sizes)
            own.append(np.vecdot(values, spread) + constant - explained)
        stacked = np.stack(shared, axis=1)
        covariances = stacked @ stacked.mT + np.transpose(own)[:, None] * np.eye(len(own))
        return values @ self.weights.T + self.offsets, covariances

    def averaged(self, values: np.ndarray) -> np.ndarray:
        """The softmax, averaged over the latent posterior."""
        means, covariances = self.latent(values)
        power, vectors = np.linalg.eigh(covariances)
        roots = vectors * np.sqrt(power.clip(0))[:, None] @ vectors.mT
        return np.array(
            [
                softmax(mean + self.draws @ root, axis=1).mean(axis=0)
                for mean, root in zip(means, roots, strict=True)
            ]
        )

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        logs = np.log(self.averaged(values) + 1e-300)
        return softmax((logs - self.bias) / self.spread, axis=1)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return as_scores(self.probabilities(values))
