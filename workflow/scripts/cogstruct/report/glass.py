"""A glass brain: along each line of sight, the value farthest from zero."""

from functools import cache
from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from nilearn.datasets import load_mni152_template
from scipy.ndimage import binary_fill_holes, gaussian_filter

from cogstruct.report.style import GREY, colours
from cogstruct.spaces.volume.grid import Grid
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.resample import resample


class View(NamedTuple):
    side: int  # -1 or 1: that hemisphere from its side; 0: both from above
    flip: int
    centre: tuple[float, float]

    def project(self, volume: Volume) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Horizontal and vertical coordinates, and the picture on them."""
        data, affine = volume
        x, y, z = (affine[i, 3] + affine[i, i] * np.arange(n) for i, n in enumerate(data.shape))
        if self.side:
            data = data * (self.side * x >= 0)[:, None, None]
        axis, across, up = (0, y, z) if self.side else (2, x, y)
        high, low = data.max(axis=axis), data.min(axis=axis)
        picture = np.where(high >= -low, high, low).T
        return self.flip * across + self.centre[0], up + self.centre[1], picture


VIEWS = (View(-1, -1, (82, 100)), View(0, 1, (272, 122)), View(1, 1, (462, 100)))


@cache
def anatomy() -> Volume:
    """The MNI152 brain at 2 mm, stored LAS as the maps are."""
    template = load_mni152_template()
    affine = np.array([[-2.0, 0, 0, 78], [0, 2, 0, -112], [0, 0, 2, -72], [0, 0, 0, 1]])
    volume = Volume(template.get_fdata(dtype=np.float32), template.affine)
    return Volume(resample(volume, Grid((79, 95, 80), affine), 0.0), affine)


def draw_glass(axes: Axes, volume: Volume, corner: np.ndarray, floor: float) -> None:
    for view in VIEWS:
        draw_view(axes, volume, view, corner, np.abs(volume.data).max() or 1.0, floor)
    for letter, x in (("L", 20), ("L", 208), ("R", 336), ("R", 525)):
        axes.text(corner[0] + x, corner[1] + 30, letter, ha="center", color=GREY, fontsize=7)


def draw_view(
    axes: Axes, volume: Volume, view: View, corner: np.ndarray, peak: float, floor: float
) -> None:
    across, up, picture = view.project(volume)
    if across[0] > across[-1]:
        across, picture = across[::-1], picture[:, ::-1]
    across, up, half = across + corner[0], up + corner[1], abs(volume.affine[0, 0]) / 2
    extent = (across[0] - half, across[-1] + half, up[0] - half, up[-1] + half)
    axes.imshow(colours(picture / peak, floor), extent=extent, origin="lower", interpolation="none")
    lines = [line + corner for line in _outline(view)]
    axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5))


@cache
def _outline(view: View) -> list[np.ndarray]:
    across, up, picture = view.project(anatomy())
    silhouette = gaussian_filter(binary_fill_holes(picture > 0.2).astype(float), 1, mode="constant")
    lines = [np.asarray(line)[::3] for line in contour_generator(across, up, silhouette).lines(0.5)]
    lines[-1] = np.vstack([lines[-1], lines[-1][:1]])
    return lines if view.side else [np.array([[0, -100], [0, 68]]) + view.centre, *lines]
