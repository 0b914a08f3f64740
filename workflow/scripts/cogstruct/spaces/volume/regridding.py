"""A map's values and cover on the analysis grids, from within the user's mask alone."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from cogstruct.spaces.volume.grid import Grid
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.mask import FULL
from cogstruct.spaces.volume.resample import nearest, resample, shares

Resampler = Callable[[Volume, list[Grid]], list[np.ndarray]]
LEAST_SHARE = 0.1  # of a voxel that must lie within the mask, for it to have a value


class Regridding:
    """With a mask, a value is a weighted mean within it, whichever grid the map came on."""

    def __init__(self, grids: list[Grid], mask: Volume | None, resampler: Resampler | None = None):
        self.grids, self.mask = grids, mask
        self.resampler = resampler or (lambda volume, grids: [resample(volume, g) for g in grids])
        self._laid_out = lru_cache(maxsize=4)(self._lay_out)

    def values(self, volume: Volume) -> list[np.ndarray]:
        if self.mask is None:
            return self.resampler(volume, self.grids)
        within, gains, _ = self._laid_out(volume.data.shape, volume.affine.tobytes())
        images = self.resampler(Volume(volume.data * within, volume.affine), self.grids)
        return [image * gain for image, gain in zip(images, gains, strict=True)]

    def cover(self, volume: Volume, zeros: str) -> list[np.ndarray]:
        """On each grid, the share of each voxel that holds data, from 0 to FULL."""
        held = volume.data != 0 if zeros == "missing" else np.ones(volume.data.shape, bool)
        if self.mask is None:
            covers = shares(_with_pinholes(held), volume.affine, self.grids)
        else:
            within, gains, views = self._laid_out(volume.data.shape, volume.affine.tobytes())
            parts = shares(_with_pinholes(held & within) & within, volume.affine, self.grids)
            covers = [p * gain * view for p, gain, view in zip(parts, gains, views, strict=True)]
        return [np.round(cover * FULL).astype(np.uint8) for cover in covers]

    def _lay_out(
        self, shape: tuple[int, ...], stored: bytes
    ) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
        """The mask on a map's grid, what undoes its dimming, and the share that is in view."""
        assert self.mask is not None
        affine = np.frombuffer(stored).reshape(4, 4)
        within = nearest(self.mask, Grid(shape, affine)) != 0
        gains = [
            (s > LEAST_SHARE) / s.clip(LEAST_SHARE) for s in shares(within, affine, self.grids)
        ]
        return within, gains, shares(np.ones(shape, bool), affine, self.grids)


def _with_pinholes(held: np.ndarray) -> np.ndarray:
    """A lone zero amid data is a value that was rounded."""
    neighbours = np.zeros(held.shape, np.uint8)
    for axis in range(3):
        count, data = np.moveaxis(neighbours, axis, 0), np.moveaxis(held, axis, 0)
        count[1:] += data[:-1]
        count[:-1] += data[1:]
    return held | (neighbours >= 5)
