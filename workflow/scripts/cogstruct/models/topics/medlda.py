"""Maximum-margin LDA (Zhu, Ahmed and Xing, 2009): topics and an SVM, learned together."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from cogstruct.models.arrays import validate
from cogstruct.models.scaling import shares
from cogstruct.models.topics import lda
from cogstruct.models.topics.base import Run, SupervisedTopicModel
from cogstruct.models.topics.margin import MarginSolver
from cogstruct.models.training import Candidates, Training

# The assignments move little in one EM step, so a few warm solver steps keep up with them.
SOLVER_STEPS = 10


class Margin:
    """MedLDA's term in the bound: −cost × (Σ slack + ½‖η‖² / penalty), for a margin of 1.

    That is the published term with a margin ℓ = √(cost / penalty) and C / ℓ = penalty.
    """

    def __init__(
        self, labels: np.ndarray, tokens: np.ndarray, C: float, supervision: float
    ) -> None:
        # Proportions have a total variance near 1 / K, so C means much the same for every K.
        self.penalty = C * tokens.shape[1]
        # Past C = 1 a dearer slack would only make the tilt overshoot; the margin narrows instead.
        self.slack_cost = supervision * min(C, 1) * tokens.sum(axis=1).mean()
        self.solver = MarginSolver(labels)
        self.update(shares(tokens), max_iter=100)

    def update(self, assignments: np.ndarray, max_iter: int = SOLVER_STEPS) -> float:
        solver = self.solver
        self.solved = solver.solve(assignments, self.penalty, max_iter=max_iter)
        self.weights = solver.weights
        self.tilt = self.slack_cost * solver.balance * (solver.labels - solver.duals) @ self.weights
        return -self.slack_cost * solver.objective / self.penalty


class MedLDA(SupervisedTopicModel, lda.LDA):
    """LDA whose topics must also separate the classes by a margin.

    Parameters
    ----------
    C
        The SVM's penalty on slack; the smaller, the more its weights shrink.
    supervision
        The cost of a unit of slack, in nats per token of the mean map. At 0 this is LDA and then
        an SVM; too much writes the labels into the training proportions and not into the topics.

    The rest is as in ``LDA``.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        C: float = 1.0,
        supervision: float = 0.03,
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
        self.C = C
        self.supervision = supervision

    def fit(self, X: np.ndarray, y: Any = None, starts: Sequence[lda.LDA] = ()) -> Self:
        """``starts`` are fits to the same maps, to go on from in place of random restarts."""
        counts = self._counts(X, reset=True)
        labels = self._encode(validate(self, X, y)[1])
        return self._keep_best(
            self._run(counts, labels, *start) for start in self._warm_starts(counts, starts)
        )

    def _run(
        self, counts: np.ndarray, labels: np.ndarray, topics: np.ndarray, tokens: np.ndarray
    ) -> Run:
        margin = Margin(labels, tokens, self.C, self.supervision)
        run = self._em(counts, topics, tokens, margin)
        margin.update(shares(run.tokens), max_iter=2000)
        run.converged &= margin.solved
        run.fitted["coef_"] = margin.weights
        return run


def candidates(training: Training) -> Candidates:
    """Follow each restart from small C to large; a chosen C is reached by the same path."""
    fits = lda.starts(training)
    words, counts = fits[0].documents(training)
    wanted = [settings["C"] for settings in training.grid(C=training.c_grid)]
    for C in sorted({*wanted, *(C for C in training.c_grid if max(wanted) > C)}):
        fits = [MedLDA(fit.n_components, C=C).fit(counts, training.outcome, [fit]) for fit in fits]
        if C in wanted:
            yield {"C": C}, max(fits, key=lambda fit: fit.bound_).as_fit(words)
