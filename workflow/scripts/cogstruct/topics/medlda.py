"""Maximum-margin LDA (Zhu, Ahmed and Xing, 2009): topics and an SVM, learned together."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import validate_data

from cogstruct.topics import lda
from cogstruct.topics.base import Run, SupervisedTopicModel, shares
from cogstruct.topics.classifier import TopicClassifier
from cogstruct.topics.margin import MarginSolver
from cogstruct.training import Candidates, Training

SOLVER_STEPS = 10


class Margin:
    def __init__(
        self, labels: np.ndarray, tokens: np.ndarray, C: float, supervision: float
    ) -> None:
        assignments = shares(tokens)
        self.penalty = C / max(assignments.var(axis=0).sum(), 1e-4)
        self.slack_cost = supervision * tokens.sum(axis=1).mean()
        self.solver = MarginSolver(labels)
        self.update(assignments, 200)

    def update(self, assignments: np.ndarray, max_iter: int = SOLVER_STEPS) -> float:
        solver = self.solver
        self.solved = solver.solve(assignments, self.penalty, max_iter=max_iter)
        self.weights = solver.weights
        self.tilt = self.slack_cost * (solver.labels - solver.duals) @ self.weights
        return -self.slack_cost * solver.objective / self.penalty


class MedLDA(SupervisedTopicModel, lda.LDA):
    def __init__(
        self,
        n_components: int = 20,
        *,
        C: float = 1.0,
        supervision: float = 0.01,
        alpha: float = 0.5,
        pseudo_count: float = 0.1,
        n_init: int = 1,
        max_iter: int = 200,
        tol: float = 2e-4,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_components,
            alpha=alpha,
            pseudo_count=pseudo_count,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
        )
        self.C = C
        self.supervision = supervision

    def fit(self, X: np.ndarray, y: Any = None, starts: Sequence[lda.LDA] = ()) -> Self:
        """``starts`` are fits to the same maps, to go on from in place of random restarts."""
        counts = self._counts(X, reset=True)
        labels = self._encode(validate_data(self, X, y)[1])
        return self._keep_best(
            self._run(counts, labels, *start) for start in self._warm_starts(counts, starts)
        )

    def _run(
        self, counts: np.ndarray, labels: np.ndarray, topics: np.ndarray, tokens: np.ndarray
    ) -> Run:
        margin = Margin(labels, tokens, self.C, self.supervision)
        run = self._em(counts, topics, tokens, margin)
        margin.update(shares(run.tokens), 500)
        run.fitted["coef_"] = margin.weights
        return run


def candidates(training: Training) -> Candidates:
    """Follow each restart from small C to large; a chosen C is reached by the same path."""
    fits = lda.starts(training)
    discretizer, counts = lda.words(training)
    wanted = [settings["C"] for settings in training.grid(C=training.c_grid)]
    for C in sorted({*wanted, *(C for C in training.c_grid if C < max(wanted))}):
        fits = [MedLDA(fit.n_components, C=C).fit(counts, training.outcome, [fit]) for fit in fits]
        if C in wanted:
            yield {"C": C}, TopicClassifier(discretizer, max(fits, key=lambda fit: fit.bound_))
