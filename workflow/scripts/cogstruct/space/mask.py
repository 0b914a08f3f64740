"""Which voxels the models see."""

import numpy as np

from cogstruct.data.images import read_volume
from cogstruct.data.volume import Volume
from cogstruct.space.grid import Grid
from cogstruct.space.resample import resample

FULL = 255  # coverage is stored in a byte
NEARLY_ALL = 0.95


def search_regions(mask_file: str | None, grids: list[Grid]) -> list[np.ndarray]:
    """Where voxels may be taken on each grid: the user's mask, or generously the MNI152 brain."""
    if mask_file is not None:
        mask, least = read_volume(mask_file), FULL / 2
    else:
        from nilearn.datasets import load_mni152_brain_mask

        brain = load_mni152_brain_mask()
        mask, least = Volume(np.asarray(brain.dataobj), brain.affine), FULL / 10
    return [share >= least for share in coverage(mask, grids, "missing")]


def coverage(volume: Volume, grids: list[Grid], zeros: str) -> list[np.ndarray]:
    """On each grid, the share of each voxel that holds data, from 0 to FULL."""
    held = volume.data != 0 if zeros == "missing" else np.ones_like(volume.data)
    support = Volume(held.astype(np.float32), volume.affine)
    return [np.round(resample(support, grid, 0.0) * FULL).astype(np.uint8) for grid in grids]


def shared_voxels(covered: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Voxels that every group's maps cover nearly as well as the best map does.

    Asked of each class, this keeps a field of view that differs by study from telling the label.
    """
    best = covered.max(axis=0)
    shared = best >= FULL / 2
    for group in np.unique(groups):
        shared &= covered[groups == group].mean(axis=0) >= NEARLY_ALL * best
    return shared
