"""Masked voxels in their bounding box, where smoothing is one small matrix per axis."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from math import prod

import numpy as np
import scipy

from cogstruct.spaces.fourier import correlations
from cogstruct.spaces.geometry import Geometry, Mask

BATCH = 128  # columns at a time, since the box is several times the mask


def geometry_of(mask: Mask, n_voxels: int, midline: float | None = None) -> Geometry:
    geometry = mask if isinstance(mask, Geometry) else Lattice(mask, n_voxels, midline)
    if geometry.n_cells != n_voxels:
        raise ValueError(f"The mask has {geometry.n_cells} true cells, but maps have {n_voxels}.")
    return geometry


class Lattice(Geometry):
    """The true cells of ``mask``, in C order. With no mask, the voxels lie in a row.

    ``midline`` is an index along the mask's first axis; by default, the mask's centre.
    """

    def __init__(self, mask: np.ndarray | None, n_voxels: int, midline: float | None = None):
        mask = np.ones(n_voxels, bool) if mask is None else np.asarray(mask, bool)
        points = np.argwhere(mask)
        self.origin = points.min(axis=0)
        self.points = points - self.origin
        self.shape = tuple(int(n) for n in self.points.max(axis=0) + 1)
        self.cells = np.ravel_multi_index(tuple(self.points.T), self.shape)
        self._middle = self.points[:, 0].mean() if midline is None else midline - self.origin[0]

    @property
    def n_cells(self) -> int:
        return len(self.points)

    @property
    def usual_width(self) -> float:
        n_axes = max(1, sum(n > 1 for n in self.shape))
        return max(self.n_cells ** (1 / n_axes) / 15, 0.7)

    def fill(self, values: np.ndarray) -> np.ndarray:
        """Voxels × columns as box × columns, zero outside the mask."""
        box = np.zeros((prod(self.shape), values.shape[1]), values.dtype)
        box[self.cells] = values
        return box.reshape(*self.shape, -1)

    def convolve(self, values: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
        """Voxels × columns, with each matrix applied along its axis."""
        done = np.empty(values.shape, values.dtype)
        for start in range(0, values.shape[1], BATCH):
            box = along_axes(self.fill(values[:, start : start + BATCH]), matrices)
            done[:, start : start + BATCH] = box.reshape(-1, box.shape[-1])[self.cells]
        return done

    def blur(self, values: np.ndarray, sd: float) -> np.ndarray:
        return self.convolve(values, self.bells(sd))

    def blur_each_side(self, values: np.ndarray, sd: float) -> np.ndarray:
        (across, *others), x = self.bells(sd), np.arange(self.shape[0]) - self._middle
        return self.convolve(values, [across * (np.outer(x, x) >= 0), *others])

    def mirrored(self, values: np.ndarray) -> np.ndarray:
        steps = np.arange(self.shape[0])
        across = np.maximum(1 - np.abs(2 * self._middle - steps[:, None] - steps), 0)
        return self.convolve(values, [across, *map(np.eye, self.shape[1:])])

    def correlated(self, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        lengths = np.broadcast_to(lengths, len(self.shape))
        return self.convolve(values, correlations(self.shape, lengths))

    def spaced(self, step: float) -> np.ndarray:
        return np.unique(self.points // max(round(step), 1), axis=0, return_index=True)[1]

    def distances(self, cells: Sequence[int], others: np.ndarray, limit: float) -> np.ndarray:
        return scipy.spatial.distance.cdist(
            self.points[cells], np.take(self.points, others, axis=0)
        )

    def moments(
        self, cells: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, None]:
        points = self.points[cells]
        scatter = np.atleast_2d(np.cov(points.T, aweights=weights, bias=True))
        return np.average(points, axis=0, weights=weights) + self.origin, scatter, None

    def bells(self, sd: float) -> list[np.ndarray]:
        lags = [np.subtract.outer(np.arange(n), np.arange(n)) for n in self.shape]
        return [np.exp(-0.5 * np.minimum((lag / sd) ** 2, 50)) for lag in lags]  # no denormals

    def _pairs(
        self, cells: np.ndarray, limits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        near = self._tree.query_ball_point(self.points[cells], limits)
        rows = np.repeat(np.arange(len(cells)), [len(each) for each in near])
        voxels = np.fromiter(chain(*near), int)
        return rows, voxels, np.sum((self.points[voxels] - self.points[cells[rows]]) ** 2, axis=1)

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return scipy.spatial.KDTree(self.points)


def along_axes(box: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    shape = list(box.shape)
    for axis, matrix in enumerate(matrices):
        box = matrix.astype(box.dtype) @ box.reshape(prod(shape[:axis]), shape[axis], -1)
        shape[axis] = len(matrix)
    return box.reshape(shape)
