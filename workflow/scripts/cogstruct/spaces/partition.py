"""A graph cut into connected parts: compact ones of like size, or the clusters of a map."""

import numpy as np
from scipy import sparse

SETTLING = 6  # rounds of Lloyd's algorithm, once there are enough parts


def partition(
    edges: sparse.csr_array, points: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's part, and each part's central node. The ``shares`` of a part sum to about 1."""
    if shares.min() >= 1:
        return np.arange(len(shares)), np.arange(len(shares))
    shares = shares.clip(max=1)
    parts = sparse.csgraph.connected_components(edges, directed=False)[1]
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
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Connected nodes of one sign beyond ``threshold``, and their local peaks. Highest first."""
    found = []
    for sign in (1, -1):
        chosen = np.flatnonzero(sign * values > threshold)
        chosen = chosen[np.argsort(-sign * values[chosen], kind="stable")]
        among = edges[chosen][:, chosen].tocoo()
        count, groups = sparse.csgraph.connected_components(among, directed=False)
        is_top = np.ones(len(chosen), bool)
        is_top[np.maximum(among.row, among.col)[among.row != among.col]] = False
        found += [(chosen[groups == g], chosen[(groups == g) & is_top]) for g in range(count)]
    return sorted(found, key=lambda cluster: -abs(values[cluster[1][0]]))


def _nearest(edges: sparse.csr_array, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distances, _, sources = sparse.csgraph.dijkstra(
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
