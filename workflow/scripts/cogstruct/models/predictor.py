"""What is left of a fit when all but prediction is taken away."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np


class Predictor:
    """Takes maps × columns. This, and never an estimator, is what a saved model holds.

    A subclass is an ``archive.record``. Once released, its tag must go on giving the same answers:
    add a field with a default that changes none, or a class with a new tag.
    """

    classes: np.ndarray | None  # None for a target
    topic_names: Sequence[str] = ()
    concept_names: Sequence[str] = ()
    has_signed_loadings: ClassVar[bool] = False  # else they are its proportions

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Maps × classes, also for two classes. A calibrated model gives log probabilities."""
        raise NotImplementedError

    def estimate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """A target's value and, from a calibrated model, its predictive SD."""
        raise NotImplementedError

    def proportions(self, values: np.ndarray) -> np.ndarray:
        """Maps × ``topic_names``."""
        raise NotImplementedError

    def loadings(self, values: np.ndarray) -> np.ndarray:
        """How much each map has of each topic. A model of proportions alone gives those."""
        return self.proportions(values)

    def topic_scores(self, values: np.ndarray) -> np.ndarray | None:
        """``scores`` through the topics alone, from a model that also reads what they leave."""
        return None

    def concepts(self, values: np.ndarray) -> np.ndarray:
        """Maps × ``concept_names``: the probability that each map involves each concept."""
        raise NotImplementedError


def as_scores(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-30))
