"""Cells that are joined by edges, with distances along those: on a cortex, geodesic."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from scipy import sparse

from cogstruct.archive import record
from cogstruct.spaces.geometry import Geometry
from cogstruct.spaces.partition import partition

BATCH = 256
MIRRORED_WITHIN = 1.5  # cells


def linked(pairs: np.ndarray, lengths: np.ndarray, n: int) -> sparse.csr_array:
    """Symmetric, from each edge listed once."""
    one_way = sparse.csr_array((lengths.astype(float), tuple(pairs.astype(np.int32))), (n, n))
    return one_way + one_way.T


@record("graph")
class Graph(Geometry):
    pairs: np.ndarray  # 2 × edges
    lengths: np.ndarray
    points: np.ndarray  # cells × 3, with the midline at x = 0
    axes: np.ndarray  # of each cell: 2 on a surface, and 3 in a volume

    @cached_property
    def edges(self) -> sparse.csr_array:
        return linked(self.pairs, self.lengths, self.n_cells)

    @property
    def n_cells(self) -> int:
        return len(self.points)

    @property
    def usual_width(self) -> float:
        return max(np.sqrt(self.n_cells) / 45, 0.7)

    def select(self, cells: np.ndarray) -> Self:
        """Those that are true."""
        kept = cells[self.pairs].all(axis=0)
        pairs = (np.cumsum(cells) - 1)[self.pairs[:, kept]]
        return type(self)(pairs, self.lengths[kept], self.points[cells], self.axes[cells])

    def blur(self, values: np.ndarray, sd: float) -> np.ndarray:
        return self.blur_at(values, sd, np.arange(self.n_cells))

    def blur_at(self, values: np.ndarray, sd: float, cells: np.ndarray) -> np.ndarray:
        bumps = self._kept(
            ("blur", sd, cells.tobytes()),
            lambda: self.bumps(cells, np.full(len(cells), sd)).tocsr(),
        )
        return bumps.astype(values.dtype) @ values

    def mirrored(self, values: np.ndarray) -> np.ndarray:
        places = np.c_[self.points, 2 * MIRRORED_WITHIN * self.axes]  # cortex pairs with cortex
        gaps, twins = scipy.spatial.KDTree(places).query(places * [-1, 1, 1, 1])
        return values[twins] * (gaps < MIRRORED_WITHIN)[:, None]

    def correlated(self, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The Laplacian's eigenvectors with the DFT's Gaussian spectrum give the heat kernel.

        At a few cells' width, that takes nearly all of them. It is near a Gaussian in geodesic
        distance, which is built here as B Bᵀ from narrower ones: sparse, and positive definite.
        """
        sd = float(np.mean(lengths)) / np.sqrt(2)

        def factor() -> sparse.csr_array:
            knots = self.spaced(0.7 * sd)
            bumps = self.bumps(knots, np.full(len(knots), sd)).T.tocsr()
            return sparse.csr_array(bumps / np.sqrt((bumps**2).sum(axis=1))[:, None])

        root = self._kept(("root", sd), factor).astype(values.dtype)
        return root @ (root.T @ values)

    def spaced(self, step: float) -> np.ndarray:
        shares = float(step) ** -self.axes.astype(float)
        return self._kept(("spaced", step), lambda: partition(self.edges, self.points, shares)[1])

    def distances(self, cells: Sequence[int], others: np.ndarray, limit: float) -> np.ndarray:
        return sparse.csgraph.dijkstra(self.edges, indices=cells, limit=limit)[:, others]

    def moments(
        self, cells: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centre is the cell nearest to them all, and the variance is per axis."""
        cells, owners = np.unique_inverse(cells)
        distances = sparse.csgraph.dijkstra(self.edges, indices=cells)
        squares = np.average(distances**2, axis=0, weights=np.bincount(owners, weights))
        centre = np.array([squares.argmin()])
        variance = squares[centre] / self.axes[centre]
        return centre, variance[None], sparse.csgraph.dijkstra(self.edges, indices=centre[0])

    def _pairs(
        self, cells: np.ndarray, limits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each batch searches only the part that it can reach, which keeps the work linear."""
        found = [np.empty((3, 0))]
        for start in range(0, len(cells), BATCH):
            batch, limit = cells[start : start + BATCH], limits[start : start + BATCH, None]
            reached = sparse.csgraph.dijkstra(
                self.edges, indices=batch, limit=limit.max(), min_only=True
            )
            part = np.flatnonzero(np.isfinite(reached))
            distances = sparse.csgraph.dijkstra(
                self.edges[part][:, part], indices=np.searchsorted(part, batch), limit=limit.max()
            )
            rows, near = np.nonzero(distances <= limit)
            found.append(np.array([start + rows, part[near], distances[rows, near]]))
        rows, near, distances = np.hstack(found)
        return rows.astype(np.int32), near.astype(np.int32), distances**2

    def _kept(self, key: tuple[Any, ...], make: Callable[[], Any]) -> Any:
        """A model's many fits ask for the same few matrices."""
        made = self.__dict__.setdefault("_made", {})
        if key not in made:
            made[key] = make()
        return made[key]
