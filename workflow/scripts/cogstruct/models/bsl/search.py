"""A Gibbs sampler over priors: how many clusters, their places, widths and strengths, and how
much of the weights is diffuse. The weights themselves are integrated out."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from cogstruct.models.bsl.evidence import RATIOS, Evidence, Spectrum
from cogstruct.models.bsl.places import WIDTHS, Places

ANOTHER = 0.9  # the prior probability of one more cluster
# A cluster's variance is about the z² that it is expected to reach. Weaker ones are diffuse.
WEAKEST, N_STRENGTHS = 10.0, 5
FIRST_SWEEPS = 1
REMEMBERED = 1000  # places' overlaps


class Bump(NamedTuple):
    """A cluster in one draw: each output's weights there are a Gaussian, times a normal number."""

    place: int
    strength: int


class Draw(NamedTuple):
    bumps: tuple[Bump, ...]
    ratio: float
    log: float  # evidence
    noise: float


class Search:
    def __init__(
        self, data: Spectrum, places: Places, n_slots: int, rng: np.random.Generator
    ) -> None:
        self.data, self.places, self.n_slots, self.rng = data, places, n_slots, rng
        weakest = data.outcome.shape[1] ** -0.5  # several outputs show a cluster together
        self.variances = WEAKEST * np.geomspace(weakest, data.dof + 1, N_STRENGTHS)
        self._alone = lru_cache(8)(self._without_clusters)
        self._known: dict[tuple[int, float], np.ndarray] = {}

    def chain(self, ratio: float) -> Iterator[Draw]:
        """Endless. It starts with no cluster, and holds the diffuse part's variance at first."""
        slots: list[Bump | None] = [None] * self.n_slots
        for sweep in count():
            if slots:
                self._sweep(slots, ratio)
            if sweep >= FIRST_SWEEPS:
                yield (draw := self._draw(_filled(slots)))
                ratio = draw.ratio

    def responses(self, bumps: Sequence[Bump]) -> np.ndarray:
        """At their prior SDs."""
        return self.places.responses[[bump.place for bump in bumps]] * self.sds(bumps)[:, None]

    def sds(self, bumps: Sequence[Bump]) -> np.ndarray:
        return np.sqrt(self.variances[[bump.strength for bump in bumps]])

    def _draw(self, bumps: tuple[Bump, ...]) -> Draw:
        """The diffuse part's variance, given the clusters."""
        logs, noises = self.data.along_ratios(self.responses(bumps))
        chosen = self._pick(logs)
        return Draw(bumps, RATIOS[chosen], logs[chosen], noises[chosen])

    def _sweep(self, slots: list[Bump | None], ratio: float) -> None:
        """Each slot in turn is left empty, or filled with any cluster, given the others."""
        _, fit, novelty = self._alone(ratio)
        self._overlaps([bump.place for bump in _filled(slots)], ratio)  # faster all at once

        @lru_cache(2)
        def scan(others: tuple[Bump, ...]) -> tuple[np.ndarray, np.ndarray, float]:
            """Log posteriors: of strengths × places, of places, and of any cluster over none."""
            evidence = Evidence(self.data, ratio, self.responses(others))
            overlaps = self._overlaps([bump.place for bump in others], ratio)
            taken = (evidence.whitener * self.sds(others)).astype(fit.dtype) @ overlaps
            by_strength, by_place = self._habits(others)
            joint = by_strength[:, None] + evidence.gains_from(
                fit - taken.T @ evidence.fitted.astype(fit.dtype),
                novelty - np.einsum("kp,kp->p", taken, taken),
                self.variances,
            )
            places = log_sum(joint) + by_place
            odds = ANOTHER * (len(others) + 1) / (len(slots) - len(others))
            return joint, places, float(log_sum(places) + np.log(odds))

        for slot in range(len(slots)):
            slots[slot] = None
            joint, places, log_odds = scan(_filled(slots))
            if self.rng.logistic() < log_odds:
                place = self._pick(places)
                slots[slot] = Bump(place, self._pick(joint[:, place]))

    def _overlaps(self, places: list[int], ratio: float) -> np.ndarray:
        """Of their responses with every place's. Clusters mostly return to where they were."""
        grid, known = self.places.responses, self._known
        if len(known) > REMEMBERED:
            known.clear()
        if new := [place for place in places if (place, ratio) not in known]:
            rows = grid[new] * self._alone(ratio)[0] @ grid.T
            known.update(zip(((place, ratio) for place in new), rows, strict=True))
        return np.reshape([known[place, ratio] for place in places], (-1, len(grid))).astype(
            grid.dtype, copy=False
        )

    def _without_clusters(self, ratio: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The damping, and each place's fit and novelty."""
        empty = Evidence(self.data, ratio)
        fit = self.places.responses @ empty.residuals.astype(np.float32)
        return empty.damping.astype(np.float32), fit, self.places.power(empty.damping)

    def _habits(self, others: Sequence[Bump]) -> tuple[np.ndarray, np.ndarray]:
        """Log priors on strength and place. By Pólya urns, clusters tend to be alike in size."""
        kinds, n = self.places.kinds, len(others) + 1
        strengths = np.bincount([bump.strength for bump in others], minlength=N_STRENGTHS)
        widths = np.bincount(kinds[[bump.place for bump in others]], minlength=len(WIDTHS))
        return (
            np.log((strengths + 1 / N_STRENGTHS) / n, dtype=np.float32),
            np.log((len(WIDTHS) * widths + 1) / n, dtype=np.float32)[kinds] + self.places.log_prior,
        )

    def _pick(self, logs: np.ndarray) -> int:
        """By Gumbel's trick, since rounding then seldom changes the choice."""
        return int(np.argmax(logs - np.log(self.rng.standard_exponential(len(logs)))))


def _filled(slots: Sequence[Bump | None]) -> tuple[Bump, ...]:
    return tuple(bump for bump in slots if bump)


def log_sum(logs: np.ndarray) -> np.ndarray:
    """Over the first axis. SciPy's has ten times the overhead."""
    top = logs.max(axis=0)
    return top + np.log(np.exp(np.maximum(logs - top, -60)).sum(axis=0))
