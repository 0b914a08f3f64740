"""What a fitted model says of maps, and how sure it may be."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax

from cogstruct.archive import record
from cogstruct.models.calibration import Z_95, error_sd, fit_temperature
from cogstruct.models.classes import balance, standard_error
from cogstruct.models.predictor import Predictor


@record("class scores")
class ClassScores:
    classes: np.ndarray
    scores: np.ndarray  # maps × classes
    by_topics: np.ndarray | None = None  # the classes that its topics alone predict
    rivals: np.ndarray | None = None  # maps × classes: those in question, if not all

    @property
    def predicted(self) -> np.ndarray:
        return self.classes[_among(self.scores, self.rivals).argmax(axis=1)]

    @property
    def probabilities(self) -> np.ndarray:
        return np.exp(log_softmax(_among(self.scores, self.rivals), axis=1))

    def uncertainty(self) -> dict[str, np.ndarray]:
        return {"confidence": self.probabilities.max(axis=1)}

    def held_out_columns(self) -> dict[str, np.ndarray]:
        alone = {} if self.by_topics is None else {"predicted_by_topics": self.by_topics}
        return self.uncertainty() | alone | self.columns()

    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip((f"p_{name}" for name in self.classes), self.probabilities.T, strict=True))

    def followed_by(self, others: Sequence[Self]) -> Self:
        def gathered(name: str) -> Any:
            parts = [getattr(part, name) for part in (self, *others)]
            return None if parts[0] is None else np.concatenate(parts)

        return type(self)(self.classes, *map(gathered, ("scores", "by_topics", "rivals")))

    def merits(self, truth: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Per map, the term whose mean is balanced accuracy.

        It is that of the topics alone, since a remainder does as well beside any number of them.
        """
        predicted = self.predicted if self.by_topics is None else self.by_topics
        hits, codes = predicted == truth, np.unique_inverse(truth).inverse_indices
        recalls = np.bincount(codes, hits) / np.bincount(codes)
        # Only departures from a class's recall are weighted, so that the weights add no variance.
        return recalls.mean() + balance(truth) * (hits - recalls[codes])

    def best_spread(self, truth: np.ndarray, groups: np.ndarray) -> float:
        """The softmax temperature."""
        return fit_temperature(self.scores, truth[:, None] == self.classes, groups)

    def caution(self, truth: np.ndarray, known: np.ndarray, groups: np.ndarray) -> float:
        """None is needed: a setting that won by luck classifies no worse than another."""
        return 0.0

    def at_spread(self, spread: float | None) -> Self:
        return replace(self, scores=self.scores / (spread or 1.0))


@record("estimates")
class Estimates:
    predicted: np.ndarray
    sd: np.ndarray  # NaN until there is a spread, unless the model gives its own
    unexplained: float = 0.0  # variance that was taken out of the target before the model saw it

    def uncertainty(self) -> dict[str, np.ndarray]:
        reach = Z_95 * self._whole_sd
        return {"low": self.predicted - reach, "high": self.predicted + reach}

    def columns(self) -> dict[str, np.ndarray]:
        return {"sd": self._whole_sd} | self.uncertainty()

    @property
    def _whole_sd(self) -> np.ndarray:
        return np.hypot(self.sd, self.unexplained**0.5)

    held_out_columns = uncertainty

    def followed_by(self, others: Sequence[Self]) -> Self:
        parts = [(part.predicted, part.sd) for part in (self, *others)]
        predicted, sd = map(np.concatenate, zip(*parts, strict=True))
        return replace(self, predicted=predicted, sd=sd)

    def merits(self, truth: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Per map, the term whose mean is R² against the variance of the ``known`` targets."""
        return 1 - (self.predicted - truth) ** 2 / known.var()

    def best_spread(self, truth: np.ndarray, groups: np.ndarray) -> float:
        return error_sd(self.predicted - truth, groups) or 1e-12

    def caution(self, truth: np.ndarray, known: np.ndarray, groups: np.ndarray) -> float:
        """The standard error of its gain over the mean, or less where that gain is beyond doubt.

        Weights that were chosen by luck predict worse than none.
        """
        gains = (known.mean() - truth) ** 2 - (self.predicted - truth) ** 2
        error = standard_error(gains, groups)
        return error * min(1, 2 * error / max(gains.mean(), 1e-30)) / known.var()

    def at_spread(self, spread: float | None) -> Self:
        return replace(self, sd=np.full(len(self.sd), spread)) if spread else self


Response = ClassScores | Estimates


def respond(
    predictor: Predictor,
    values: np.ndarray,
    classes: np.ndarray | None,
    rivals: np.ndarray | None = None,
) -> Response:
    """``classes`` are those of the study, or None for a target."""
    if classes is None or predictor.classes is None:
        mean, sd = predictor.estimate(values)
        return Estimates(mean, np.full(len(mean), np.nan) if sd is None else sd)
    own = predictor.scores(values).astype(float)
    # A small inner fold may lack a class, which then ranks last.
    scores = np.repeat(own.min(axis=1, keepdims=True) - 1e-6, len(classes), axis=1)
    scores[:, np.searchsorted(classes, predictor.classes)] = own
    if (alone := predictor.topic_scores(values)) is None:
        return ClassScores(classes, scores, None, rivals)
    own_rivals = None if rivals is None else rivals[:, np.isin(classes, predictor.classes)]
    by_topics = predictor.classes[_among(alone, own_rivals).argmax(axis=1)]
    return ClassScores(classes, scores, by_topics, rivals)


def _among(scores: np.ndarray, rivals: np.ndarray | None) -> np.ndarray:
    return scores if rivals is None else np.where(rivals, scores, -np.inf)
