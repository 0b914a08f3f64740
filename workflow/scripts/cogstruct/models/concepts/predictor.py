"""From a map to its loadings, classes and concepts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from cogstruct.archive import record
from cogstruct.models.predictor import Predictor, as_scores
from cogstruct.models.scaling import raised, shares, unit


@record("signed mixture")
class Mixture(Predictor):
    """Each set of weights ends in a column of intercepts."""

    has_signed_loadings = True

    classes: np.ndarray
    norm: float | None  # to which each map is brought, if any
    filters: np.ndarray  # topics × columns
    floors: np.ndarray  # the loading at which a map has none of a topic
    topic_weights: np.ndarray  # classes × topics
    voxel_weights: np.ndarray | None  # 2 × classes × columns: for a map, and for it at length 1
    concept_weights: np.ndarray  # concepts × columns
    literature_weights: np.ndarray | None  # likewise, for what a map has above its median
    topic_names: list[str]
    concept_names: list[str]

    def loadings(self, values: np.ndarray) -> np.ndarray:
        return to_norm(values.astype(float), self.norm) @ self.filters.T

    def proportions(self, values: np.ndarray) -> np.ndarray:
        return shares((self.loadings(values) - self.floors).clip(0))

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        if self.voxel_weights is None:
            return softmax(self.topic_scores(values), axis=1)
        values, (on_map, on_shape) = values.astype(float), self.voxel_weights
        return softmax(linear(values, on_map) + linear(unit(values), on_shape), axis=1)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return as_scores(self.probabilities(values))

    def topic_scores(self, values: np.ndarray) -> np.ndarray:
        return linear(self.loadings(values), self.topic_weights)

    def concepts(self, values: np.ndarray) -> np.ndarray:
        return Tagger(self.norm, self.concept_weights, self.literature_weights).concepts(values)


@dataclass(frozen=True)
class Tagger(Predictor):
    """A mixture's concepts alone."""

    norm: float | None
    weights: np.ndarray
    literature_weights: np.ndarray | None

    def concepts(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(float)
        logits = linear(to_norm(values, self.norm), self.weights)
        if self.literature_weights is not None:
            logits += linear(raised(values), self.literature_weights)
        return expit(logits)


def to_norm(values: np.ndarray, norm: float | None) -> np.ndarray:
    return unit(values) * norm if norm else values


def linear(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values @ weights[:, :-1].T + weights[:, -1]
