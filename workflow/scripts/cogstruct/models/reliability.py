"""Whether a map comes back when the model is fitted to other people."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np

from cogstruct.models.scaling import correlations
from cogstruct.models.training import Cluster

RELIABLE = 0.5
N_HALVINGS = 5
MARGIN = 0.05  # asked of a topic that a model keeps, so that it also passes in other splits
FEWEST = 2  # topics that a model keeps, even if they fail

Maps = Mapping[str, np.ndarray]


def reliability(maps: Maps, halves: Iterable[tuple[Maps, Maps]]) -> dict[str, np.ndarray]:
    """Of the kinds that are findings: the mean over pairs of fits to disjoint halves."""
    found = [_between(maps, *pair) for pair in halves]
    return {kind: np.mean([one[kind] for one in found], axis=0) for kind in found[0]}


def _between(maps: Maps, first: Maps, second: Maps) -> dict[str, np.ndarray]:
    if "topics" in maps:
        return {"topics": topic_reliability(maps["topics"], first["topics"], second["topics"])}
    kinds = (kind for kind in ("weights", "weights_per_sd", "patterns") if kind in maps)
    return {kind: map_reliability(first[kind], second[kind]) for kind in kinds}


def map_reliability(first_half: np.ndarray, second_half: np.ndarray) -> np.ndarray:
    return np.diag(correlations(first_half, second_half)).copy()


def topic_reliability(
    topics: np.ndarray, first_half: np.ndarray, second_half: np.ndarray
) -> np.ndarray:
    """The correlation between each topic's counterparts in the two halves.

    It is the lower of two. With the mean topic left in, topics that all resemble the average map
    would pass. With it taken out, one of a few topics would borrow from the others.
    """
    first, second = (counterparts(topics, half) for half in (first_half, second_half))
    return np.minimum(
        map_reliability(first, second), map_reliability(_distinctive(first), _distinctive(second))
    )


def counterparts(topics: np.ndarray, half: np.ndarray) -> np.ndarray:
    return matching(topics, half) @ half


def matching(topics: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Topics × the half's, 1 for each pair.

    Best pair first: for the best sum, a topic with no counterpart would take another's.
    """
    similarity = correlations(_distinctive(topics), _distinctive(half))
    pairs = np.zeros_like(similarity)
    for _ in range(min(similarity.shape)):
        row, column = np.unravel_index(similarity.argmax(), similarity.shape)
        pairs[row, column] = 1
        similarity[row] = similarity[:, column] = -np.inf
    return pairs


def _distinctive(topics: np.ndarray) -> np.ndarray:
    return topics - topics.mean(axis=0) if len(topics) > 1 else topics


def stability(cluster: Cluster, halves: Sequence[Sequence[Cluster]]) -> float:
    """The share of the fits in which a cluster there is more likely than not."""
    return fmean(any(other.is_likely and other.meets(cluster) for other in half) for half in halves)
