"""What halves of the training people agree on: which topics to keep, and how to denoise them."""

from collections.abc import Sequence

import numpy as np

from cogstruct.models.concepts.shaping import GRID, Shaper, Strengths
from cogstruct.models.reliability import (
    FEWEST,
    MARGIN,
    RELIABLE,
    counterparts,
    map_reliability,
    topic_reliability,
)

Halves = Sequence[tuple[np.ndarray, np.ndarray]]  # the topics of each half, in each split


def replicating(topics: np.ndarray, halves: Halves) -> np.ndarray:
    """The numbers of the topics that come back; or, if too few do, of those that come nearest."""
    r = np.mean([topic_reliability(topics, *pair) for pair in halves], axis=0)
    return np.sort(np.argsort(-r, kind="stable")[: max(np.sum(r >= RELIABLE + MARGIN), FEWEST)])


def best_strengths(halves: Halves, shaper: Shaper, given: dict[str, float | str]) -> Strengths:
    """Raise each "auto" in turn, for as long as one half's topics come nearer to the other's.

    The other's stay as they are: two blurred maps would agree the better, the more they had lost.
    """
    first = np.vstack([first for first, _ in halves])
    second = np.vstack([counterparts(*pair) for pair in halves])

    def agreement(strengths: Strengths) -> float:
        return float(map_reliability(shaper(first, strengths), second).mean())

    best = Strengths(**{name: float(value) for name, value in given.items() if value != "auto"})
    most = agreement(best)
    for name in (name for name in GRID if given[name] == "auto"):
        for value in GRID[name]:
            if (found := agreement(trial := best._replace(**{name: value}))) <= most:
                break
            best, most = trial, found
    return best
