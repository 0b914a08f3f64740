"""Voxels whose maps came as CIFTI files with no cortex, and go out as such."""

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import Any

import numpy as np

from cogstruct.archive import record
from cogstruct.spaces.surface.layout import Layout
from cogstruct.spaces.voxels import Voxels


@record("cifti voxels")
class CiftiVoxels(Voxels):
    layout: Layout = field(kw_only=True)

    def paint(self, maps: np.ndarray) -> Any:
        return self.layout.images(self._fill(maps), [])[0]

    def file_name(self, stem: str) -> str:
        return self.layout.file_names(stem)[0]

    def write(self, maps: np.ndarray, folder: Path, stem: str, names: Sequence[str] = ()) -> None:
        self.layout.write(self._fill(maps), folder, stem, list(names))

    def _fill(self, maps: np.ndarray) -> np.ndarray:
        return np.array([self.in_voxels(values).at(self.layout.voxel_points) for values in maps])
