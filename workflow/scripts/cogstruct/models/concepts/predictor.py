"""From a map to its loadings, and from loadings to classes and concepts."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, softmax
from sklearn.preprocessing import normalize

from cogstruct.archive import record
from cogstruct.models.predictor import Predictor, as_scores


@record("mixture")
class Mixture(Predictor):
    classes: np.ndarray
    norm: float | None  # to which each map is brought, if any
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
        values = scaled(values.astype(float), self.norm, self.scale)
        shared = non_negative(values, self.filters, self.root)
        n_shared = shared.shape[1]
        spare = (values - shared @ self.topics[:n_shared]) @ self.topics[n_shared:].T
        return np.c_[shared, spare.clip(0)] * self.sizes

    def proportions(self, values: np.ndarray) -> np.ndarray:
        return normalize(self.loadings(values) + 1e-12, "l1")

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return softmax(logits(self.loadings(values), self.class_weights), axis=1)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return as_scores(self.probabilities(values))

    def concepts(self, values: np.ndarray) -> np.ndarray:
        return expit(logits(self.loadings(values), self.concept_weights))


def scaled(values: np.ndarray, norm: float | None, scale: np.ndarray) -> np.ndarray:
    return (normalize(values) * norm if norm else values) / scale


def non_negative(values: np.ndarray, filters: np.ndarray, root: np.ndarray) -> np.ndarray:
    """The loadings ≥ 0 whose mixture is nearest to each map, in the noise's metric."""
    targets = values @ filters.T
    return np.array([nnls(root, target, maxiter=30 * len(root))[0] for target in targets])


def logits(loadings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return loadings @ weights[:, :-1].T + weights[:, -1]
