"""A study's maps as they came, and how each kind is written as stacks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count, cycle, groupby
from pathlib import Path
from typing import Any, Self

import numpy as np

from cogstruct.archive import record
from cogstruct.data.images.file import ImageFile
from cogstruct.data.listing import Entry
from cogstruct.data.stack import write_index
from cogstruct.spaces.space import Space
from cogstruct.spaces.volume.flirt import find_flirt, run_flirt
from cogstruct.spaces.volume.grid import Grid, common_grid, sizes_for_volume, usable_sizes
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.mask import search_regions
from cogstruct.spaces.volume.regridding import Regridding
from cogstruct.spaces.voxels import Voxels


@record("feature set")
class FeatureSet:
    zeros = "value"

    values: np.ndarray
    space: Space

    def write_stacks(self, folder: Path, *_: Any, **__: Any) -> None:
        """There is one, whatever the sizes."""
        self.values.astype(np.float32).tofile(folder / "0.values")
        write_index(folder, [self.space], len(self.values), None)


@record("image set")
class ImageSet:
    sources: list[tuple[str, Any, int | None, float | None]]  # name, path or image, volume and dof
    geometries: list[tuple[tuple[int, ...], list[list[float]]]]
    zeros: str  # "missing" or "value"
    mask: tuple[np.ndarray, np.ndarray] | None  # the user's, and its affine
    data_mm3: float  # the volume in which a typical map has data
    in_mni: bool

    @classmethod
    def of(
        cls,
        entries: list[Entry],
        geometries: list[tuple[tuple[int, ...], np.ndarray]],
        zeros: str,
        mask: Volume | None,
        data_mm3: float,
        in_mni: bool,
    ) -> Self:
        return cls(
            [(str(entry.path), entry.source, entry.volume, entry.dof) for entry in entries],
            [(shape, affine.tolist()) for shape, affine in geometries],
            zeros,
            (mask.data > 0, mask.affine) if mask else None,
            data_mm3,
            in_mni,
        )

    def read(self, row: int) -> Volume:
        [(_, volume)] = self.read_many([row])
        return volume

    def read_many(self, rows: Iterable[int]) -> Iterator[tuple[int, Volume]]:
        """Yield (row, volume) in the order on disk, so that a 4-D file is unzipped only once."""
        ordered = sorted(rows, key=lambda row: (self.sources[row][0], self.sources[row][2] or 0))
        for path, of_file in groupby(ordered, key=lambda row: self.sources[row][0]):
            listed = list(of_file)
            with ImageFile(self.sources[listed[0]][1], path) as file:
                for row in listed:
                    yield row, file.read(*self.sources[row][2:])

    def write_stacks(
        self,
        folder: Path,
        voxel_size: float | None = None,
        voxel_sizes: Sequence[float] = (),
        exact_sizes: bool = False,
        resampler: str = "auto",
        threads: int = 1,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        """Read each image once, and stream it to a file per size."""
        mask = Volume(*self.mask) if self.mask else None
        grids = self._grids(voxel_size, voxel_sizes, exact_sizes)
        regions, program = search_regions(mask, grids), find_flirt(resampler)
        regridding = Regridding(grids, mask, partial(run_flirt, program) if program else None)
        n_maps, done = len(self.sources), count(1)
        kinds = ("values", "covered") if self.zeros == "missing" else ("values",)
        paths = [folder / f"{i}.{kind}" for kind in kinds for i in range(len(grids))]
        for path in paths:
            path.touch()

        def write_rows(rows: np.ndarray) -> None:
            with ExitStack() as opened:
                files = [opened.enter_context(path.open("r+b")) for path in paths]
                for row, volume in self.read_many(rows):
                    images = regridding.values(volume)
                    if "covered" in kinds:
                        images += regridding.cover(volume, self.zeros)
                    for file, image, region in zip(files, images, cycle(regions)):
                        content = image[region].tobytes()
                        file.seek(int(row) * len(content))
                        file.write(content)
                    progress(next(done), n_maps)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(write_rows, np.array_split(np.arange(n_maps), threads)))
        spaces: list[Space] = [
            Voxels(region, grid.affine, self.zeros, self.mask, self.in_mni)
            for region, grid in zip(regions, grids, strict=True)
        ]
        write_index(folder, spaces, n_maps, "flirt" if program else "nilearn")

    def _grids(self, only: float | None, sizes: Sequence[float], exact: bool) -> list[Grid]:
        native = common_grid((shape, np.array(affine)) for shape, affine in self.geometries)
        if only:
            sizes = [only]
        elif exact:
            sizes = usable_sizes(sizes, native)
        else:
            volumes = [self.data_mm3 if self.zeros == "missing" else np.inf]
            if self.mask:
                volumes.append(float(self.mask[0].sum() * abs(np.linalg.det(self.mask[1]))))
            sizes = sizes_for_volume(sizes, native, min(volumes))
        return [native.at(size) for size in sizes]
