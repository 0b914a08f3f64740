"""Which voxels the models see."""

import numpy as np

from cogstruct.data.images import read_volume
from cogstruct.data.volume import Volume
from cogstruct.space.grid import Grid
from cogstruct.space.resample import fraction_within

FULL = 255  # coverage is stored in a byte
NEARLY_ALL = 0.95


def search_regions(mask_file: str | None, grids: list[Grid]) -> list[np.ndarray]:
    """Where voxels may be taken on each grid: the user's mask, or generously the MNI152 brain."""
    if mask_file is not None:
        mask = read_volume(mask_file)
        return [fraction_within(mask, grid) >= 0.5 for grid in grids]
    from nilearn.datasets import load_mni152_brain_mask

    brain = load_mni152_brain_mask()
    volume = Volume(np.asarray(brain.dataobj), brain.affine)
    return [fraction_within(volume, grid) >= 0.1 for grid in grids]


def coverage(volume: Volume, grid: Grid, zeros: str) -> np.ndarray:
    """The share of each voxel that holds data, from 0 to FULL."""
    support = volume if zeros == "missing" else Volume(np.ones_like(volume.data), volume.affine)
    return np.round(fraction_within(support, grid) * FULL).astype(np.uint8)


def shared_voxels(covered: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Voxels that every group's maps cover nearly as well as the best map does.

    Asking this of each class keeps a field of view that differs by study from giving the label away.
    """
    best = covered.max(axis=0)
    shared = best >= FULL / 2
    for group in np.unique(groups):
        shared &= covered[groups == group].mean(axis=0) >= NEARLY_ALL * best
    return shared
