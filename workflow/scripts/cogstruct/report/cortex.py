"""Each hemisphere from its side and from the midline; between them, the subcortex from above."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from cogstruct.report.glass import VIEWS, draw_view
from cogstruct.report.maps import OnCortex
from cogstruct.report.style import GREY, colours
from cogstruct.spaces.graph import linked
from cogstruct.spaces.surface.mesh import Mesh

PIXELS = 200  # along a hemisphere
SIZE = 140  # of a hemisphere, in the sheet's mm


class Sight(NamedTuple):
    vertices: np.ndarray  # the one that each pixel shows, or -1
    light: np.ndarray
    ground: np.ndarray  # its grey, where there is no value


def draw_cortex(axes: Axes, drawn: OnCortex, corner: np.ndarray, floor: float) -> None:
    layout, peak = drawn.sites.layout, np.abs(drawn.data).max() or 1.0
    offset = 185 if len(layout.voxels) else 80
    sides = np.split(drawn.data / peak, np.cumsum(layout.sizes))
    for mesh, shares, side in zip(drawn.sites.meshes, sides, (-1, 1), strict=False):
        x, tints = corner[0] + 272 + side * offset, colours(shares, floor)
        for eye, y in ((side, corner[1] + 150), (-side, corner[1] + 52)):
            picture = _picture(_sight(mesh, eye), tints)
            half = np.array([-0.5, 0.5])
            extent = (*x + SIZE * half, *y + SIZE * half * len(picture) / PIXELS)
            axes.imshow(picture, extent=extent, origin="lower", interpolation="none")
        letter = "L" if side < 0 else "R"
        axes.text(x + side * 76, corner[1] + 96, letter, ha="center", color=GREY, fontsize=7)
    if len(layout.voxels):
        draw_view(axes, layout.subcortex(drawn.data), VIEWS[1], corner, peak, floor)


def _picture(sight: Sight, tints: np.ndarray) -> np.ndarray:
    tint = tints[sight.vertices]
    colour = np.where(tint[..., 3:] > 0, tint[..., :3], sight.ground[..., None])
    # Few shades keep the page small.
    shaded = colour * np.round(16 * sight.light)[..., None] / 16
    return np.round(255 * np.dstack([shaded, sight.vertices >= 0])).astype(np.uint8)


@lru_cache(maxsize=4)
def _sight(mesh: Mesh, eye: int) -> Sight:
    """From the left (-1) or the right (1). Points within each triangle fill a depth buffer."""
    points = mesh.inflated[:, [1, 2, 0]] * [eye, 1, eye]
    points = (points - points.min(axis=0)) * (PIXELS - 1) / np.ptp(points[:, 0])
    corners = points[mesh.triangles]
    steps = int(np.clip(1.5 * np.quantile(np.ptp(corners[..., :2], axis=1), 0.99), 2, 30))
    blends = np.array(
        [(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)]
    )
    across, up, depth = (blends / steps @ corners).reshape(-1, 3).T
    order, owners = depth.argsort(), mesh.triangles[:, blends.argmax(axis=1)].ravel()
    vertices = np.full((round(up.max()) + 1, PIXELS), -1)
    vertices[up[order].round().astype(int), across[order].round().astype(int)] = owners[order]
    normals = _normals(points, mesh.triangles)
    ground = np.where(mesh.wall, 0.55, np.where(_is_sulcus(mesh), 0.76, 0.88))
    return Sight(vertices, 0.72 + 0.28 * np.abs(normals[vertices, 2]), ground[vertices])


def _normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    first, second, third = points[triangles.T]
    normals = np.zeros(points.shape)
    np.add.at(normals, triangles, np.cross(second - first, third - first)[:, None])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)


def _is_sulcus(mesh: Mesh) -> np.ndarray:
    """Where smoothing the surface moves it outwards."""
    joined = linked(mesh.pairs, np.ones(mesh.pairs.shape[1]), len(mesh.points))
    smooth, counts = mesh.points, joined.sum(axis=1).clip(1)[:, None]
    for _ in range(len(mesh.points) // 1500 + 1):
        smooth = joined @ smooth / counts
    return np.vecdot(smooth - mesh.points, _normals(mesh.points, mesh.triangles)) > 0
