"""A map on the anatomy: three slices through its peak, above three more from the top."""

import numpy as np

from cogstruct.report.style import overlaid
from cogstruct.spaces.volume.image import Volume

SIDE = 115  # pixels of one slice, at a scale of 1
APART = 14  # mm between axial slices
Cut = tuple[int, float]  # an axis, and the coordinate along it


def cuts_for(volume: Volume, anatomy: Volume, place: np.ndarray, threshold: float) -> list[Cut]:
    """The other three show the most of what the first three miss."""
    data, affine = volume
    mass = np.sum(np.where(np.abs(data) > threshold, data, 0) ** 2, axis=(0, 1))
    heights, taken = affine[2, 3] + affine[2, 2] * np.arange(len(mass)), [place[2]]
    areas = np.count_nonzero(anatomy.data[::4, ::4], axis=(0, 1))
    ends = anatomy.affine[2, 3] + anatomy.affine[2, 2] * np.flatnonzero(areas > areas.max() / 8)
    is_brain = (heights >= ends.min()) & (heights <= ends.max())
    for _ in range(3):
        gaps = np.abs(heights[:, None] - taken).min(axis=1)
        # Where no other slice has anything, the nearest ones will do.
        taken.append(heights[np.lexsort((-gaps, mass, gaps.clip(max=APART), is_brain))[-1]])
    return [*enumerate(place), *((2, round(height, 1)) for height in sorted(taken[1:]))]


def slice_picture(
    volume: Volume, anatomy: Volume, cuts: list[Cut], peak: float, floor: float, scale: int
) -> np.ndarray:
    """Left is left; from the side, the front is on the right."""
    extents = np.diag(anatomy.affine)[:3] * anatomy.data.shape
    centre, pixels = anatomy.affine[:3, 3] + extents / 2, scale * SIDE
    steps = (np.arange(pixels) / pixels - 0.5) * np.abs(extents).max()
    cells = []
    for axis, at in cuts:
        lines = [np.array([at]) if a == axis else centre[a] + steps for a in range(3)]
        ground, values = (
            _on_plane(each, lines).squeeze(axis).T[::-1] for each in (anatomy, volume)
        )
        cells.append(overlaid(np.where(ground > 0, ground, 255), values / peak, floor))
    return np.vstack([np.hstack(cells[:3]), np.hstack(cells[3:])])


def _on_plane(volume: Volume, lines: list[np.ndarray]) -> np.ndarray:
    data, affine = volume
    voxels = [np.rint((lines[a] - affine[a, 3]) / affine[a, a]).astype(int) for a in range(3)]
    sides = list(zip(voxels, data.shape, strict=True))
    x, y, z = np.meshgrid(*((v >= 0) & (v < n) for v, n in sides), indexing="ij", sparse=True)
    for axis in np.argsort([*map(len, lines)]):  # the plane first
        data = data.take(voxels[axis], axis, mode="clip")
    return data * (x & y & z)
