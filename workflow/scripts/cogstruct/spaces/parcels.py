"""A feature table's columns as regions of an atlas."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
from nibabel import Nifti1Image
from nibabel.affines import apply_affine, voxel_sizes
from scipy.sparse import csr_array

from cogstruct.archive import record
from cogstruct.spaces.features import Features
from cogstruct.spaces.partition import central, touching_clusters
from cogstruct.spaces.space import Space
from cogstruct.spaces.volume.grid import FINEST, common_grid
from cogstruct.spaces.volume.image import Volume, to_image
from cogstruct.spaces.volume.peaks import Atlas, apart, coordinates
from cogstruct.spaces.volume.resample import nearest


@record("parcels")
class Parcels(Space):
    unit = "parcel"
    paints = in_mni = mixed_units = True

    names: list[str]
    columns: np.ndarray  # at each voxel, its parcel's column counted from 1, or 0
    affine: np.ndarray

    @classmethod
    def of(cls, names: list[str], numbers: list[int], regions: Volume) -> Self:
        """``numbers`` are those of the named columns in the image of ``regions``."""
        native = common_grid([(regions.data.shape, regions.affine)])
        grid = native.at(max(FINEST, native.spacing.min()))
        coarse = nearest(regions, grid)
        # A parcel that is thinner than a voxel would vanish.
        lost = np.isin(regions.data, np.setdiff1d(numbers, coarse))
        voxels = apply_affine(np.linalg.solve(grid.affine, regions.affine), np.argwhere(lost))
        voxels = voxels.round().astype(int).clip(0, np.array(grid.shape) - 1)
        coarse[tuple(voxels.T)] = regions.data[lost]
        found, places = np.unique_inverse(coarse.round().astype(int))
        column_of = {number: column for column, number in enumerate(numbers, 1)}
        lookup = np.array([column_of.get(number, 0) for number in found], np.int32)
        return cls(names, lookup[places], grid.affine)

    @property
    def column_names(self) -> list[str]:
        return self.names

    def select(self, columns: np.ndarray) -> Self:
        kept = np.r_[0, np.cumsum(columns) * columns].astype(np.int32)
        return type(self)(list(compress(self.names, columns)), kept[self.columns], self.affine)

    def paint(self, maps: np.ndarray) -> Nifti1Image:
        return to_image(self._fill(maps[0] if len(maps) == 1 else maps), self.affine)

    def in_voxels(self, values: np.ndarray) -> Volume:
        return Volume(self._fill(values), self.affine)

    def write(self, maps: np.ndarray, folder: Path, stem: str, names: Sequence[str] = ()) -> None:
        super().write(maps, folder, stem)
        Features(self.names).write(maps, folder, stem)

    def write_mask(self, folder: Path, stem: str) -> None:
        super().write(np.ones((1, self.n_columns)), folder, stem)

    def peaks(
        self, values: np.ndarray, threshold: float, atlas: Atlas | None
    ) -> list[dict[str, Any]]:
        """A cluster is whole parcels that touch. Each is flat, so its peak is its central voxel."""
        sizes = np.bincount(self.columns.ravel(), minlength=len(values) + 1)[1:]
        found = []
        for members, tops in touching_clusters(self._touching, values * (sizes > 0), threshold):
            mm3, centres = sizes[members].sum() * voxel_sizes(self.affine).prod(), self._centres
            first, *others = (
                coordinates(centres[top]) | {"peak": values[top], "region": self._name(top, atlas)}
                for top in tops[apart(centres[tops], mm3)]
            )
            found.append(first | {"volume_mm3": round(mm3), "subpeaks": others})
        return found

    def _name(self, column: int, atlas: Atlas | None) -> str:
        if atlas and atlas.names:
            return atlas.name_at(self._centres[column], 0)
        return self.names[column]

    @cached_property
    def _centres(self) -> np.ndarray:
        voxels = np.argwhere(self.columns)
        columns, parts = np.unique_inverse(self.columns[*voxels.T] - 1)
        places, centres = apply_affine(self.affine, voxels), np.zeros((self.n_columns, 3))
        centres[columns] = places[central(parts, places, np.ones(len(parts)))]
        return centres

    @cached_property
    def _touching(self) -> csr_array:
        """Columns × columns: whether two parcels share a face."""
        slabs = [np.moveaxis(self.columns, axis, 0) for axis in range(3)]
        pairs = np.hstack([np.array([slab[:-1].ravel(), slab[1:].ravel()]) for slab in slabs])
        first, second = pairs[:, pairs.all(axis=0)] - 1
        return csr_array((np.ones(len(first)), (first, second)), (len(self.names),) * 2)

    def _fill(self, values: np.ndarray) -> np.ndarray:
        return np.insert(values.T.astype(np.float32), 0, 0, axis=0)[self.columns]
