"""All maps of a study on one grid, at each voxel size."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np

from cogstruct import archive
from cogstruct.data.images import read_mask
from cogstruct.data.study import Study
from cogstruct.errors import InputError
from cogstruct.space.flirt import find_flirt, run_flirt
from cogstruct.space.grid import common_grid, sizes_for_mask, usable_sizes
from cogstruct.space.mask import search_regions, shared_voxels
from cogstruct.space.regridding import Regridding

NO_VOXELS = InputError(
    "No voxel of the brain (or of the mask) is covered by nearly all maps and varies among them. "
    "Check that maps and mask share one space. If zero is a real value in these maps, set "
    "zeros=value; for a small mask, set a small voxel_size."
)


@dataclass(frozen=True)
class Stack:
    """Maps × the voxels of ``region``. A feature table is a stack with no geometry."""

    values: np.ndarray
    covered: np.ndarray | None = None  # None where zero is a value
    voxel_size: float | None = None
    region: np.ndarray | None = None
    affine: np.ndarray | None = None
    given_mask: tuple[np.ndarray, np.ndarray] | None = None  # the user's, and its affine

    def usable(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The columns to learn from, judged on ``rows`` alone, which fall into ``groups``."""
        varies = np.ptp(self.values[rows], axis=0) > 0
        if self.covered is None or self.region is None:
            return varies
        return varies & shared_voxels(self.covered[rows], groups, self.region)

    def take(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.compress(columns, np.asarray(self.values[rows]), axis=1)

    def mask(self, columns: np.ndarray) -> np.ndarray | None:
        if self.region is None:
            return None
        mask = self.region.copy()
        mask[self.region] = columns
        return mask


def write_stacks(
    study: Study,
    folder: Path,
    voxel_size: float | None = None,
    voxel_sizes: Sequence[float] = (),
    mask: str | None = None,
    resampler: str = "auto",
    threads: int = 1,
    exact_sizes: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Read each image once and stream it to a file per size, so that memory stays flat."""
    if study.features is not None:
        study.features.astype(np.float32).tofile(folder / "0.values")
        archive.save(
            folder / "index.npz", {"resampler": None, "n_maps": len(study.table), "grids": [{}]}
        )
        return
    native = common_grid(study.geometries)
    given = read_mask(mask) if mask else None
    if voxel_size:
        sizes = [voxel_size]
    elif given and not exact_sizes:
        mask_mm3 = float(given.data.sum() * abs(np.linalg.det(given.affine)))
        sizes = sizes_for_mask(voxel_sizes, native, mask_mm3)
    else:
        sizes = usable_sizes(voxel_sizes, native)
    grids = [native.at(size) for size in sizes]
    regions = search_regions(given, grids)
    program = find_flirt(resampler)
    regridding = Regridding(grids, given, partial(run_flirt, program) if program else None)

    n_maps, done = len(study.table), count(1)
    kinds = ("values", "covered") if study.zeros == "missing" else ("values",)
    names = [f"{i}.{kind}" for kind in kinds for i in range(len(grids))]
    for name in names:
        (folder / name).touch()

    def write_rows(rows: np.ndarray) -> None:
        with ExitStack() as opened:
            files = [opened.enter_context((folder / name).open("r+b")) for name in names]
            for row, volume in study.read_many(rows):
                images = regridding.values(volume)
                if "covered" in kinds:
                    images += regridding.cover(volume, study.zeros)
                for file, image, region in zip(files, images, cycle(regions)):
                    content = image[region].tobytes()
                    file.seek(int(row) * len(content))
                    file.write(content)
                progress(next(done), n_maps)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(write_rows, np.array_split(np.arange(n_maps), threads)))
    layouts = [
        {"voxel_size": size, "region": region, "affine": grid.affine}
        for size, region, grid in zip(sizes, regions, grids, strict=True)
    ]
    index = {
        "resampler": "flirt" if program else "nilearn",
        "n_maps": n_maps,
        "grids": layouts,
        "mask": given and (given.data > 0, given.affine),
    }
    archive.save(folder / "index.npz", index)


def read_stacks(folder: str | Path) -> list[Stack]:
    """Memory-mapped, coarsest first. A size at which the region vanishes is left out."""
    index = archive.load(Path(folder, "index.npz"))

    def mapped(name: str, dtype: type) -> np.ndarray | None:
        path = Path(folder, name)
        if not path.exists() or not path.stat().st_size:
            return None
        return np.memmap(path, dtype, mode="r").reshape(index["n_maps"], -1)

    stacks = [
        Stack(values, mapped(f"{i}.covered", np.uint8), **layout, given_mask=index.get("mask"))
        for i, layout in enumerate(index["grids"])
        if (values := mapped(f"{i}.values", np.float32)) is not None
    ]
    if not stacks:
        raise NO_VOXELS
    return stacks


def chosen_stack(folder: str | Path, sweep_file: str | Path) -> Stack:
    [index] = [size["stack"] for size in archive.load(sweep_file) if size["selected"]]
    return read_stacks(folder)[index]


def resampler_used(folder: str | Path) -> str | None:
    return archive.load(Path(folder, "index.npz"))["resampler"]
