"""Predictors that no model makes any more, and that saved files still hold."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, softmax
from sklearn.preprocessing import normalize

from cogstruct.archive import record
from cogstruct.models.concepts.predictor import linear, to_norm
from cogstruct.models.predictor import Predictor, as_scores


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
        shared = np.array([nnls(self.root, x, maxiter=steps)[0] for x in values @ self.filters.T])
        n_shared = shared.shape[1]
        spare = (values - shared @ self.topics[:n_shared]) @ self.topics[n_shared:].T
        return np.c_[shared, spare.clip(0)] * self.sizes

    def proportions(self, values: np.ndarray) -> np.ndarray:
        return normalize(self.loadings(values) + 1e-12, "l1")

    def scores(self, values: np.ndarray) -> np.ndarray:
        return as_scores(softmax(linear(self.loadings(values), self.class_weights), axis=1))

    def concepts(self, values: np.ndarray) -> np.ndarray:
        return expit(linear(self.loadings(values), self.concept_weights))
