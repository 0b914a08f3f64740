"""Resampling a simulated 2 mm map to the paper's ten scales, against reading it once."""

from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib

from benchmarks.timing import show, timed
from cogstruct.config.settings import PAPER_SIZES
from cogstruct.data.images.opening import read_stored
from cogstruct.data.simulated import build
from cogstruct.spaces.volume.grid import Grid
from cogstruct.spaces.volume.resample import resample

with TemporaryDirectory() as folder:
    build(folder, options={"subjects": 1, "tasks": 3, "voxel_size": 2})
    file = next(Path(folder, "images").iterdir())
    volume = read_stored(file)
    grids = [Grid(volume.data.shape, volume.affine).at(size) for size in PAPER_SIZES]
    read, _ = timed(lambda: nib.Nifti1Image.from_filename(file).get_fdata(dtype="f4"), 30)
    ours, _ = timed(lambda: [resample(volume, grid) for grid in grids], 30)
show(
    "Resampling to ten scales (cost; lower is better)",
    "one nibabel read of the gzipped map",
    ours / read,
    note=f"{1e3 * ours:.1f} ms against {1e3 * read:.1f} ms",
)
