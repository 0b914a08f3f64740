"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003) by variational EM."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative

from cogstruct.models.arrays import validate
from cogstruct.models.scaling import shares
from cogstruct.models.topics.base import (
    Run,
    Supervisor,
    TopicModel,
    restart_seeds,
    symmetric_prior,
)
from cogstruct.models.topics.classifier import with_svm
from cogstruct.models.topics.inference import e_step, infer, one_topic_likelihood
from cogstruct.models.topics.predictor import Words, WordTopics
from cogstruct.models.topics.words import Discretizer
from cogstruct.models.training import Candidates, Training

MAX_MOMENTUM = 0.9
STRIDE = 3  # steps from one bound to the next
SWINGS = 3  # bounds


class LDA(TopicModel):
    """Topics over words (``components_``, rows sum to 1), and a mixture of them for each map.

    Parameters
    ----------
    smoothing
        The weight of the prior on proportions, as a share of the mean map's tokens.
    pseudo_count
        Added to each word of each topic, so that a word unseen in training stays possible.
    n_init
        Restarts; the one with the best bound is kept.
    tol
        Stop once a step gains less than this share of what the topics have gained over one topic.
        Random topics fit all maps equally, so the bound starts flat, and no fixed gain would do.
    """

    components_: np.ndarray

    def __init__(
        self,
        n_components: int = 20,
        *,
        smoothing: float = 0.003,
        pseudo_count: float = 0.01,
        n_init: int = 1,
        max_iter: int = 1000,
        tol: float = 1e-3,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.smoothing = smoothing
        self.pseudo_count = pseudo_count
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        counts = self._counts(X, reset=True)
        return self._keep_best(self._restarts(counts))

    def documents(self, training: Training) -> tuple[Words, np.ndarray]:
        levels = Discretizer(literal=training.as_published, baseline=not training.as_published)
        words = levels.fit(training.values).words()
        return words, words.counts(training.values)

    def on_values(self, words: Words | None) -> tuple[WordTopics, np.ndarray]:
        assert words is not None
        mean_length = self.training_tokens_.sum(axis=1).mean()
        maps = words.signed_maps(mean_length * self.components_)
        return WordTopics(words, self.components_, self.alpha_), maps

    def _counts(self, X: np.ndarray, reset: bool) -> np.ndarray:
        counts = validate(self, X, dtype=np.float32, order="C", reset=reset)
        check_non_negative(counts, f"{type(self).__name__}, which takes Discretizer's counts")
        if reset:
            length = counts.sum(dtype=float) / len(counts)
            self.alpha_ = symmetric_prior(self.smoothing, length, self.n_components)
        return counts

    def _tokens(self, X: np.ndarray) -> np.ndarray:
        return infer(self._counts(X, reset=False), self.components_, self.alpha_)

    def _restarts(self, counts: np.ndarray) -> Iterator[Run]:
        """Each topic begins on a sparse random choice of words.

        Topics begun at single maps converge sooner, but keep those maps' noise.
        """
        frequencies = counts.mean(axis=0) + 1e-3
        for seed in restart_seeds(self.random_state, self.n_init):
            shape = (self.n_components, len(frequencies))
            draws = np.random.default_rng(seed).standard_exponential(shape, np.float32)
            topics = shares(frequencies * (draws**3 + 0.01))
            tokens = np.ones((len(counts), self.n_components))
            yield self._em(counts, topics, tokens)

    def _warm_starts(
        self, counts: np.ndarray, starts: Sequence["LDA"]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Topics and tokens of the given fits to these maps, or else of plain LDA's restarts."""
        if any(
            start.training_tokens_.shape != (len(counts), self.n_components) for start in starts
        ):
            raise ValueError("Each start must be fitted to the same maps, with as many topics.")
        if starts:
            yield from ((start.components_, start.training_tokens_) for start in starts)
        else:
            yield from ((run.fitted["components_"], run.tokens) for run in self._restarts(counts))

    def _em(
        self,
        counts: np.ndarray,
        topics: np.ndarray,
        tokens: np.ndarray,
        supervisor: Supervisor | None = None,
    ) -> Run:
        """EM with momentum. Steps that overshoot are dropped, so plain LDA's bound never falls.

        Its logarithms cost twice the rest of a step, so the bound is taken only every few steps.
        """
        lengths = np.maximum(counts.sum(axis=1, keepdims=True), 1)
        one_topic = one_topic_likelihood(counts)
        ahead, gamma = topics, self.alpha_ + tokens
        bounds: list[float] = []
        n_steps, streak, converged, kept = 0, 0, False, (topics, tokens)
        while n_steps < self.max_iter and not converged:
            is_checked, n_steps = n_steps % STRIDE == 0 or n_steps + 1 == self.max_iter, n_steps + 1
            tilt = supervisor.tilt / lengths if supervisor else 0.0
            step = e_step(counts, ahead, gamma, self.alpha_, tilt, with_bound=is_checked)
            bound = step.bound
            if supervisor:
                bound += supervisor.update(shares(step.tokens))
            if is_checked:
                bound += self.pseudo_count * float(np.log(ahead).sum(axis=1).sum(dtype=float))
                if streak > 0 and bound < bounds[-1]:
                    (topics, tokens), streak = kept, 1 - STRIDE
                    ahead, gamma = topics, self.alpha_ + tokens
                    continue
                bounds.append(bound)
                converged = levelled(
                    bounds, STRIDE * self.tol * max(step.likelihood - one_topic, 0)
                )
            momentum = min(streak / (streak + 2), MAX_MOMENTUM) if streak > 0 else 0.0
            streak += 1
            updated = shares(step.statistics + self.pseudo_count)
            ahead = shares(carried_on(updated, topics, momentum))
            gamma = carried_on(self.alpha_ + step.tokens, self.alpha_ + tokens, momentum)
            topics, tokens = updated, step.tokens
            kept = (topics, tokens) if is_checked else kept
        fitted = {"components_": topics}
        if supervisor:
            fitted["coef_"] = supervisor.weights
        return Run(bounds, n_steps, converged, tokens, fitted)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def levelled(bounds: Sequence[float], tolerance: float) -> bool:
    """Whether the best bound has stopped rising.

    A margin's pull can keep the bound swinging for ever, so one that has fallen is watched longer.
    """
    n = SWINGS if np.any(np.diff(bounds) < 0) else 1
    return len(bounds) > n and max(bounds[-n:]) - max(bounds[:-n]) <= n * tolerance


def carried_on(new: np.ndarray, old: np.ndarray, momentum: float) -> np.ndarray:
    """A multiplicative update, taken further in its own direction. It stays positive."""
    return new * (1 - momentum + momentum * np.clip(new / old, 0.5, 2))


def starts(training: Training) -> list[LDA]:
    """One fitted LDA per restart: the start of all three discrete models."""
    return [_restored(attributes) for attributes in training.starts or shared_starts(training)]


def shared_starts(training: Training) -> list[dict[str, Any]]:
    """Those fits as plain data, which one job can hand to another."""
    assert training.n_topics is not None
    _, counts = LDA().documents(training)
    seeds = restart_seeds(training.seed, training.restarts)
    return [LDA(training.n_topics, random_state=seed).fit(counts).__dict__ for seed in seeds]


def candidates(training: Training) -> Candidates:
    best = max(starts(training), key=lambda lda: lda.bound_)
    yield from with_svm(training, best, best.documents(training)[0])


def _restored(attributes: dict[str, Any]) -> LDA:
    fit = LDA()
    fit.__dict__.update(attributes)
    return fit
