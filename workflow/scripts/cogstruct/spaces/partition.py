"""A graph cut into connected parts: compact ones of like size, or the clusters of a map."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

SETTLING = 6  # rounds of Lloyd's algorithm, once there are enough parts


def partition(
    edges: sparse.csr_array, points: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's part, and each part's central node. The ``shares`` of a part sum to about 1."""
    if shares.min() >= 1:
        return np.arange(len(shares)), np.arange(len(shares))
    shares = shares.clip(max=1)
    parts = connected_components(edges, directed=False)[1]
    centres, settled = central(parts, points, shares), 0
    while settled < SETTLING:
        parts, distances = _nearest(edges, centres)
        loads = np.bincount(parts, shares)
        largest = np.argsort(-loads, kind="stable")[: max(round(shares.sum()) - len(centres), 0)]
        largest = largest[loads[largest] > max(loads.max() / 2, 1)]
        if len(largest):
            parts, _ = _nearest(edges, np.r_[centres, _least(parts, -distances)[largest]])
        centres, settled = central(parts, points, shares), settled + (not len(largest))
    return _nearest(edges, centres := np.sort(centres))[0], centres


def central(parts: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each part, counted from 0, its node nearest to its centre of mass."""
    sums = np.transpose([np.bincount(parts, weights * along) for along in points.T])
    offsets = points - (sums / np.bincount(parts, weights)[:, None])[parts]
    return _least(parts, np.vecdot(offsets, offsets))


def touching_clusters(
    edges: sparse.csr_array, values: np.ndarray, threshold: float
) -> list[tuple[np.ndarray, int]]:
    """Connected nodes of one sign beyond ``threshold``, and their peak. The highest comes first."""
    found = []
    for sign in (1, -1):
        chosen = np.flatnonzero(sign * values > threshold)
        count, groups = connected_components(edges[chosen][:, chosen], directed=False)
        found += [chosen[groups == group] for group in range(count)]
    peaks = [(members, int(members[abs(values[members]).argmax()])) for members in found]
    return sorted(peaks, key=lambda cluster: -abs(values[cluster[1]]))


def _nearest(edges: sparse.csr_array, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distances, _, sources = dijkstra(
        edges, indices=centres, min_only=True, return_predecessors=True
    )
    numbers = np.zeros(len(sources), int)
    numbers[centres] = np.arange(len(centres))
    return numbers[sources], distances


def _least(parts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each part, the first of its nodes with the least value."""
    least = np.full(parts.max() + 1, np.inf)
    np.minimum.at(least, parts, values)
    nodes = np.flatnonzero(values == least[parts])
    return nodes[np.unique(parts[nodes], return_index=True)[1]]
