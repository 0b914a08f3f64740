"""Which voxels the models see."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import ndimage
from scipy.special import fdtri

from cogstruct.data.volume import Volume
from cogstruct.space.grid import Grid
from cogstruct.space.resample import resample

FULL = 255  # coverage is stored in a byte
NEARLY_ALL = 0.95
CHANCE = 1e-3  # of a voxel's cover differing so much between groups that share their cover


def search_regions(mask: Volume | None, grids: list[Grid]) -> list[np.ndarray]:
    """Where voxels may be taken on each grid: the user's mask, or generously the MNI152 brain."""
    least = FULL / 2
    if mask is None:
        from nilearn.datasets import load_mni152_brain_mask

        brain = load_mni152_brain_mask()
        mask, least = Volume(np.asarray(brain.dataobj), brain.affine), FULL / 10
    return [share >= least for share in _shares(mask.data != 0, mask.affine, grids)]


def confining(mask: Volume | None) -> Callable[[Volume], Volume]:
    """What sets a map to zero outside ``mask``. It must go before any blur."""
    if mask is None:
        return lambda volume: volume

    @lru_cache(maxsize=4)
    def within(shape: tuple[int, ...], affine: bytes) -> np.ndarray:
        to_mask = np.linalg.solve(mask.affine, np.frombuffer(affine).reshape(4, 4))
        to_mask[:3, 3] += 1e-3  # a centre between two voxels goes one way, whatever the rounding
        return ndimage.affine_transform(
            mask.data != 0, to_mask, output_shape=shape, order=0, mode="grid-constant"
        )

    return lambda volume: volume._replace(
        data=np.where(within(volume.data.shape, volume.affine.tobytes()), volume.data, 0)
    )


def coverage(volume: Volume, grids: list[Grid], zeros: str) -> list[np.ndarray]:
    """On each grid, the share of each voxel that holds data, from 0 to FULL."""
    held = _with_pinholes(volume.data != 0) if zeros == "missing" else np.ones_like(volume.data)
    return _shares(held, volume.affine, grids)


def shared_voxels(covered: np.ndarray, groups: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The voxels of ``region`` that all groups cover nearly as well as the best map, and alike.

    Asked of each class, this keeps a field of view that differs by study from telling the label.
    """
    best, names = covered.max(axis=0), np.unique(groups)
    means, within, between = [], 0.0, 0.0
    overall = covered.mean(axis=0)
    for name in names:
        part = covered[groups == name].astype(np.float32)
        means.append(part.mean(axis=0))
        within += len(part) * part.var(axis=0)
        between += len(part) * (means[-1] - overall) ** 2
    shared = (best >= FULL / 2) & (np.min(means, axis=0) >= NEARLY_ALL * best)
    if 1 < len(names) < len(groups):
        # Where maps have a large mean, as accuracies do, the least loss of cover is a signal.
        dofs = len(names) - 1, len(groups) - len(names)
        shared &= between / dofs[0] <= fdtri(*dofs, 1 - CHANCE) * within / dofs[1] + 1e-3
        # Beside a group's gap, its maps were dimmed when they were normalized and smoothed.
        gap = np.zeros_like(region)
        gap[region] = np.ptp(means, axis=0) > 0.75 * FULL
        shared &= ~ndimage.binary_dilation(gap)[region]
    return shared


def _shares(held: np.ndarray, affine: np.ndarray, grids: list[Grid]) -> list[np.ndarray]:
    support = Volume(held.astype(np.float32), affine)
    return [np.round(resample(support, grid, 0.0) * FULL).astype(np.uint8) for grid in grids]


def _with_pinholes(held: np.ndarray) -> np.ndarray:
    """A lone zero amid data is a value that was rounded."""
    neighbours = np.zeros(held.shape, np.uint8)
    for axis in range(3):
        count, data = np.moveaxis(neighbours, axis, 0), np.moveaxis(held, axis, 0)
        count[1:] += data[:-1]
        count[:-1] += data[1:]
    return held | (neighbours >= 5)
