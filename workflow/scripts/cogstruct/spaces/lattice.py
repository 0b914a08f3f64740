"""Masked voxels in their bounding box, where smoothing is one small matrix per axis."""

from collections.abc import Sequence
from math import prod

import numpy as np

BATCH = 128  # columns at a time, since the box is several times the mask


class Lattice:
    """The true cells of ``mask``, in C order. With no mask, the voxels lie in a row."""

    def __init__(self, mask: np.ndarray | None, n_voxels: int) -> None:
        mask = np.ones(n_voxels, bool) if mask is None else np.asarray(mask, bool)
        points = np.argwhere(mask)
        if len(points) != n_voxels:
            raise ValueError(f"The mask has {len(points)} true cells, but maps have {n_voxels}.")
        self.origin = points.min(axis=0)
        self.points = points - self.origin
        self.shape = tuple(int(n) for n in self.points.max(axis=0) + 1)
        self.cells = np.ravel_multi_index(tuple(self.points.T), self.shape)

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
        """Each voxel's sum of ``values`` under a Gaussian of height 1."""
        return self.convolve(values, self.bells(sd))

    def bells(self, sd: float) -> list[np.ndarray]:
        lags = [np.subtract.outer(np.arange(n), np.arange(n)) for n in self.shape]
        return [np.exp(-0.5 * np.minimum((lag / sd) ** 2, 50)) for lag in lags]  # no denormals


def along_axes(box: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    shape = list(box.shape)
    for axis, matrix in enumerate(matrices):
        box = matrix.astype(box.dtype) @ box.reshape(prod(shape[:axis]), shape[axis], -1)
        shape[axis] = len(matrix)
    return box.reshape(shape)
