"""Predictors that no model makes any more, and that saved files still hold."""

import numpy as np
import scipy
from scipy.special import expit, softmax

from cogstruct.archive import record
from cogstruct.models.bsl.predictor import Covariance
from cogstruct.models.concepts.predictor import linear, to_norm
from cogstruct.models.predictor import Predictor, as_scores
from cogstruct.models.scaling import shares


@record("mixture")
class NonNegativeMixture(Predictor):
    """The concept model of formats 1 to 3."""

    classes: np.ndarray
    norm: float | None
    scale: np.ndarray
    filters: np.ndarray
    root: np.ndarray
    topics: np.ndarray  # those past the last filter classify nothing
    sizes: np.ndarray
    class_weights: np.ndarray
    concept_weights: np.ndarray
    topic_names: list[str]
    concept_names: list[str]

    def loadings(self, values: np.ndarray) -> np.ndarray:
        values = to_norm(values.astype(float), self.norm) / self.scale
        steps = 30 * len(self.root)
        shared = np.array(
            [scipy.optimize.nnls(self.root, x, maxiter=steps)[0] for x in values @ self.filters.T]
        )
        n_shared = shared.shape[1]
        spare = (values - shared @ self.topics[:n_shared]) @ self.topics[n_shared:].T
        return np.c_[shared, spare.clip(0)] * self.sizes

    def proportions(self, values: np.ndarray) -> np.ndarray:
        return shares(self.loadings(values))

    def scores(self, values: np.ndarray) -> np.ndarray:
        return as_scores(softmax(linear(self.loadings(values), self.class_weights), axis=1))

    def concepts(self, values: np.ndarray) -> np.ndarray:
        return expit(linear(self.loadings(values), self.concept_weights))


@record("laplace posterior")
class LaplacePosterior(Predictor):
    """BSL's classifier of formats 1 to 4."""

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
