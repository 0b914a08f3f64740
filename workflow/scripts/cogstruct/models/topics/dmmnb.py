"""Fast discriminative MMNB (Shan and Banerjee, 2011): MMNB with a logistic model of the labels."""

from typing import Any, Self

import numpy as np

from cogstruct.models.arrays import validate
from cogstruct.models.topics.base import SupervisedTopicModel
from cogstruct.models.topics.logistic import Logistic
from cogstruct.models.topics.mmnb import MMNB
from cogstruct.models.training import Candidates, Training


class DMMNB(SupervisedTopicModel, MMNB):
    """``literal`` fixes the last class's weights at 0, as published. The rest is as in ``MMNB``."""

    def __init__(
        self,
        n_components: int = 20,
        *,
        literal: bool = False,
        smoothing: float = 0.02,
        variance_floor: float = 1.0,
        n_init: int = 1,
        max_iter: int = 200,
        tol: float = 2e-4,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_components,
            smoothing=smoothing,
            variance_floor=variance_floor,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
        )
        self.literal = literal

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        moments = self._fit_moments(X)
        labels = self._encode(validate(self, X, y)[1])
        return self._keep_best(
            self._em(moments, phi, Logistic(labels, phi, self.literal))
            for phi in self._random_starts(moments)
        )


def candidates(training: Training) -> Candidates:
    assert training.n_topics is not None
    model = DMMNB(
        training.n_topics,
        literal=training.as_published,
        n_init=training.restarts,
        random_state=training.seed,
    )
    yield {}, model.fit_to(training)
