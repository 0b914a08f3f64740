"""The grids that all maps are brought to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from nibabel.affines import apply_affine, from_matvec, voxel_sizes

LAS = np.array([-1.0, 1.0, 1.0])
FINEST = 2.0  # mm, of the maps that are written; at 1 mm, a hundred topics would take 3 GB
TOO_FEW_VOXELS, FEW_VOXELS, MANY_VOXELS = 100, 2000, 5000


class Grid(NamedTuple):
    shape: tuple[int, ...]
    affine: np.ndarray

    @property
    def spacing(self) -> np.ndarray:
        return voxel_sizes(self.affine)

    def corners(self) -> np.ndarray:
        """World coordinates of the eight corner voxels."""
        return apply_affine(self.affine, list(product(*[(0, n - 1) for n in self.shape])))

    def no_finer_than(self, voxel_size: float) -> "Grid":
        return self if self.spacing.min() > voxel_size - 0.01 else self.at(voxel_size)

    def at(self, voxel_size: float) -> "Grid":
        """The same box in cubic voxels, as FLIRT lays it: the first voxel keeps its centre."""
        counts = np.floor(self.spacing * self.shape / voxel_size + 1e-4)
        return _las_grid(np.maximum(counts, 1), np.full(3, voxel_size), self.affine[:3, 3])


def common_grid(geometries: Iterable[tuple[Sequence[int], np.ndarray]]) -> Grid:
    """The lattice that most maps lie on, grown by whole voxels until it holds them all."""
    # Rounding joins affines that differ by storage alone; sorting makes ties ignore row order.
    votes = Counter(
        (tuple(shape), tuple(np.round(affine, 3).ravel() + 0.0)) for shape, affine in geometries
    )
    ranked = sorted(votes, key=lambda geometry: (-votes[geometry], geometry))
    grids = [Grid(shape, np.reshape(affine, (4, 4))) for shape, affine in ranked]
    spacing = grids[0].spacing
    origin = (grids[0].corners() * LAS).min(axis=0)
    steps = (np.vstack([grid.corners() for grid in grids]) * LAS - origin) / spacing
    first, last = np.round(steps.min(axis=0)), np.round(steps.max(axis=0))
    return _las_grid(last - first + 1, spacing, (origin + first * spacing) * LAS)


def usable_sizes(sizes: Iterable[float], native: Grid) -> list[float]:
    """Coarsest first. Sizes finer than the input give way to the input's own."""
    finest = round(float(native.spacing.max()), 2)
    return sorted({max(float(size), finest) for size in sizes}, reverse=True)


def sizes_for_volume(sizes: Sequence[float], native: Grid, mm3: float) -> list[float]:
    """The sweep for what may be a part of the brain: finer, and without sizes of few voxels."""
    if mm3 / min(sizes) ** 3 < FEW_VOXELS:
        sizes = [*sizes, round((mm3 / MANY_VOXELS) ** (1 / 3), 2)]
    *coarser, finest = usable_sizes(sizes, native)
    return [*(size for size in coarser if mm3 / size**3 >= TOO_FEW_VOXELS), finest]


def _las_grid(counts: np.ndarray, spacing: np.ndarray, origin: np.ndarray) -> Grid:
    return Grid(tuple(int(n) for n in counts), from_matvec(np.diag(LAS * spacing), origin))
