"""Discriminative LDA (Shan and Banerjee, 2011): LDA with a logistic model of the labels."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from cogstruct.models.arrays import validate
from cogstruct.models.scaling import shares
from cogstruct.models.topics import lda
from cogstruct.models.topics.base import SupervisedTopicModel
from cogstruct.models.topics.logistic import Logistic
from cogstruct.models.training import Candidates, Training


class DLDA(SupervisedTopicModel, lda.LDA):
    """``literal`` fixes the last class's weights at 0, as published. The rest is as in ``LDA``."""

    def __init__(
        self,
        n_components: int = 20,
        *,
        literal: bool = False,
        smoothing: float = 0.003,
        pseudo_count: float = 0.01,
        n_init: int = 1,
        max_iter: int = 1000,
        tol: float = 1e-3,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_components,
            smoothing=smoothing,
            pseudo_count=pseudo_count,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
        )
        self.literal = literal

    def fit(self, X: np.ndarray, y: Any = None, starts: Sequence[lda.LDA] = ()) -> Self:
        """``starts`` are fits to the same maps, to go on from in place of random restarts."""
        counts = self._counts(X, reset=True)
        labels = self._encode(validate(self, X, y)[1])
        return self._keep_best(
            self._em(counts, topics, tokens, Logistic(labels, shares(tokens), self.literal))
            for topics, tokens in self._warm_starts(counts, starts)
        )


def candidates(training: Training) -> Candidates:
    starts = lda.starts(training)
    model = DLDA(starts[0].n_components, literal=training.as_published)
    words, counts = model.documents(training)
    yield {}, model.fit(counts, training.outcome, starts).as_fit(words)
