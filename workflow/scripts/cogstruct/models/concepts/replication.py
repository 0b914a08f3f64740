"""What halves of the training people agree on: which topics to keep, and how to denoise them."""

from collections.abc import Sequence

import numpy as np

from cogstruct.models.concepts.factors import Topics
from cogstruct.models.concepts.shaping import GRID, Shaper, Strengths
from cogstruct.models.reliability import (
    FEWEST,
    MARGIN,
    RELIABLE,
    counterparts,
    map_reliability,
    matching,
    topic_reliability,
)

Halves = Sequence[tuple[Topics, Topics]]


def replicating(
    topics: np.ndarray, halves: Halves, shaper: Shaper, strengths: Strengths
) -> np.ndarray:
    """The numbers of the topics that come back; or, if too few do, of those that come nearest.

    The same classes must load on a topic in both halves. Its map alone would come back even with
    shuffled labels, since the errors of the class means are made of the same networks.
    """
    of_maps, of_loadings = [], []
    for pair in halves:
        maps = [shaper(half.maps, strengths) for half in pair]
        of_maps.append(topic_reliability(topics, *maps))
        loadings = (matching(topics, m) @ half.loadings for m, half in zip(maps, pair, strict=True))
        of_loadings.append(map_reliability(*loadings))
    r = np.minimum(np.mean(of_maps, axis=0), np.mean(of_loadings, axis=0))
    return np.sort(np.argsort(-r, kind="stable")[: max(np.sum(r >= RELIABLE + MARGIN), FEWEST)])


def best_strengths(halves: Halves, shaper: Shaper, given: dict[str, float | str]) -> Strengths:
    """Raise each "auto" in turn, for as long as one half's topics come nearer to the other's.

    The other's stay as they are: two blurred maps would agree the better, the more they had lost.
    """
    first = np.vstack([first.maps for first, _ in halves])
    second = np.vstack([counterparts(first.maps, second.maps) for first, second in halves])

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
