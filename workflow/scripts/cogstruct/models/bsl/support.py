"""A region's gain in evidence, and whether shuffled outcomes reach as much."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cogstruct.models.bsl.evidence import Evidence
from cogstruct.models.bsl.people import Contrasts
from cogstruct.models.bsl.search import Draw, Search, log_sum
from cogstruct.models.training import Cluster

N_SHUFFLES, ALPHA = 199, 0.05

Shuffle = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def tested(
    regions: Sequence[tuple[Cluster, np.ndarray]],
    search: Search,
    draws: Sequence[Draw],
    contrasts: Contrasts,
    n_searches: int,
) -> list[Cluster]:
    """Each region comes with the places that count as its own."""
    if not regions:
        return []
    ratio = float(np.median([draw.ratio for draw in draws]))
    # Permutations allow for skew, and flips for people who differ in their noise. Both must agree.
    nulls = [_shuffled_gains(search, ratio, way) for way in (contrasts.shuffled, contrasts.flipped)]
    found = []
    for cluster, own in regions:
        gain = _gain(search, draws, own)
        n_higher = max(int(np.sum(null >= gain)) for null in nulls)
        p_value = min(n_searches * (1 + n_higher) / (1 + N_SHUFFLES), 1.0)
        supported = p_value <= ALPHA and gain > 0 and cluster.is_likely
        found.append(replace(cluster, gain=gain, p_value=p_value, supported=supported))
    return found


def _gain(search: Search, draws: Sequence[Draw], own: np.ndarray) -> float:
    """The log Bayes factor for a cluster here, less the cost of searching the whole mask.

    It is pooled over draws as a probability, so that it stays low where a rival set of clusters
    does as well without this one.
    """
    places, gains = search.places, []
    responses = places.responses[own].astype(float)
    for draw in draws:
        others = search.responses([bump for bump in draw.bumps if not own[bump.place]])
        evidence = Evidence(search.data, draw.ratio, others)
        each = _over_strengths(evidence.gains(responses, search.variances))
        gains.append(log_sum(each + places.log_prior[own]))
    doubts = np.logaddexp(0, gains)
    return float(log_sum(gains - doubts) - log_sum(-doubts))


def _shuffled_gains(search: Search, ratio: float, shuffle: Shuffle) -> np.ndarray:
    """The best region's gain, with the outcome shuffled after the diffuse part is taken out of
    it. The outcome keeps its own skew and outliers, and the maps their rare voxels.
    """
    places, rotation, evidence = search.places, search.data.rotation, Evidence(search.data, ratio)
    root = np.sqrt(evidence.damping, dtype=rotation.dtype)[:, None]
    white = rotation.T @ (root * search.data.outcome).astype(rotation.dtype)
    novelty, best = places.power(evidence.damping), []
    for batch in np.array_split(np.arange(N_SHUFFLES), 10):
        shuffled = np.hstack([shuffle(white, search.rng) for _ in batch])
        fits = places.responses @ (root * (rotation @ shuffled.astype(rotation.dtype)))
        for fit in np.hsplit(fits, len(batch)):
            gains = _over_strengths(evidence.gains_from(fit, novelty, search.variances))
            gains += places.log_prior
            best.append(log_sum(gains[places.near(int(gains.argmax()))]))
    return np.array(best)


def _over_strengths(gains: np.ndarray) -> np.ndarray:
    return log_sum(gains) - np.log(len(gains))
