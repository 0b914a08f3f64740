"""The person as a random effect: which comparisons of maps count, and how much."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cogstruct.models.classes import person_means
from cogstruct.models.folds import MIN_UNITS
from cogstruct.models.residuals import basis, without

PERSON_VARIANCES = (0.0, 0.5, 3.0)  # in units of a map's own noise
LEAVING_OUT = 3.0  # the nats that it takes to set one kind of comparison aside


@dataclass(frozen=True)
class Contrasts:
    """Each map less its person's mean, plus that mean's departure from everyone's, weighted.

    With the right weights, the noise in the rows is white.
    """

    people: np.ndarray  # of each map, counted from 0
    within: bool
    between: np.ndarray  # a weight per person
    removed: np.ndarray | None = None  # maps × confounds, along which nothing is compared

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self._unconfounded(self._weighted(values))

    def _unconfounded(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.removed is None else without(self._directions, rows)

    @cached_property
    def _directions(self) -> np.ndarray:
        if self.removed is None:
            return np.empty((len(self.people), 0))
        # In a small fold, the confounds must leave something to learn from.
        return basis(self._weighted(self.removed))[:, : max(self._n_comparisons - 2, 0)]

    def _weighted(self, values: np.ndarray) -> np.ndarray:
        if len(self.between) == len(values):  # a map each, and so equal weights
            return (values - values.mean(axis=0)) * float(self.between[0])
        means = person_means(values, self.people)
        rows = (values - means[self.people]) * self.within
        if self.between.any():
            means -= np.average(means, axis=0, weights=self.counts * self.between**2)
            rows += (means * self.between[:, None].astype(means.dtype))[self.people]
        return rows

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.people)

    @property
    def dof(self) -> int:
        return self._n_comparisons - self._directions.shape[1]

    @property
    def _n_comparisons(self) -> int:
        n_maps, n_people = len(self.people), len(self.between)
        return (n_maps - n_people) * self.within + (n_people - 1) * bool(self.between.any())

    @property
    def is_whole(self) -> bool:
        return self._n_comparisons == len(self.people) - 1

    def log_rest(self, outcome: np.ndarray) -> float:
        """What makes the rows' evidence that of the whole outcome.

        The comparisons that are set aside count as noise with a variance of their own.
        """
        log = 0.0
        if self.between.any():
            precision = np.average(self.between**2, weights=self.counts)
            log = outcome.shape[1] * (np.log(self.between).sum() - np.log(precision) / 2)
        if self.is_whole:
            return log
        size = self._rest().dof * outcome.shape[1]
        return log - size / 2 * np.log(self._rest().mean_square(outcome)) - LEAVING_OUT

    def mean_square(self, outcome: np.ndarray) -> float:
        return float(np.sum(self(outcome) ** 2)) / max(self.dof * outcome.shape[1], 1) + 1e-30

    def whole(self, outcome: np.ndarray, noise: float) -> Self:
        """With every comparison, for prediction from single maps.

        One in which the outcome hardly varies says nothing of regions, yet shows which
        differences between maps the weights must ignore.
        """
        if self.between.any():
            return replace(self, within=True)
        weight = min(1.0, np.sqrt(noise / self._rest().mean_square(outcome)))
        return replace(self, between=self.between + weight)

    def shuffled(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each person's rows among themselves, and people's means among people."""
        means, roots = person_means(rows, self.people), np.sqrt(self.counts)[:, None]
        order = np.empty(len(rows), int)
        order[np.argsort(self.people)] = np.lexsort((rng.random(len(rows)), self.people))
        moved = rng.permutation(means * roots) / roots
        return self._as_large(rows[order] + (moved - means)[self.people], rows)

    def flipped(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each person's rows with a random sign; of too few people, each row's."""
        units = self.people if len(self.between) >= MIN_UNITS else np.arange(len(rows))
        signs = rng.choice(np.array([-1, 1], rows.dtype), units.max() + 1)
        return self._as_large(rows * signs[units, None], rows)

    def _as_large(self, shuffled: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What a shuffle moves into the confounds or the mean is lost, and must be made up."""
        shuffled = self._unconfounded(shuffled - shuffled.mean(axis=0))
        return shuffled * (np.linalg.norm(rows) / (np.linalg.norm(shuffled) or 1))

    def _rest(self) -> Self:
        between = np.full(len(self.between), float(not self.between.any()))
        return replace(self, within=not self.within, between=between)


def rival_contrasts(groups: np.ndarray, outcome: np.ndarray) -> Iterator[Contrasts]:
    """The maps may explain the outcome within people, between them, or in both ways."""
    _, people, counts = np.unique(groups, return_inverse=True, return_counts=True)
    within = Contrasts(people, True, np.zeros(len(counts)))
    between = Contrasts(people, False, np.sqrt(counts.mean() / counts))
    varying = [part for part in (within, between) if part.mean_square(outcome) > 1e-9]
    if len(varying) != 1:
        for variance in PERSON_VARIANCES:
            yield Contrasts(people, True, (1 + variance * counts) ** -0.5)
    if outcome.shape[1] > 1 and len(varying) == 2:  # in the lesser, some outputs may not vary
        varying = [max(varying, key=lambda part: part.dof * part.mean_square(outcome))]
    yield from varying


def directions(groups: np.ndarray, outcome: np.ndarray) -> list[np.ndarray]:
    """Bases for the outputs that vary most within people, and for the others. The larger first.

    Patients and controls in two conditions differ in both ways, and no one set of contrasts
    would suit all of their classes.
    """
    people = np.unique_inverse(groups).inverse_indices
    means = person_means(outcome, people)[people]
    shares, vectors = np.linalg.eigh(means.T @ means / len(means))
    bases = vectors[:, shares < 0.5], vectors[:, shares >= 0.5]
    return sorted((basis for basis in bases if basis.size), key=lambda basis: -basis.size)
