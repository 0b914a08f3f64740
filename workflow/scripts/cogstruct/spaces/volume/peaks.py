"""Clusters and their peaks in MNI millimetres, named by an atlas."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from nibabel.affines import apply_affine, voxel_sizes
from scipy import ndimage

from cogstruct.spaces.volume.image import Volume

INSIDE = 2  # mm from a region, which is within the error of any atlas
APART = 16  # mm between the peaks of one cluster
MM3_PER_SUBPEAK, MOST_SUBPEAKS = 8000, 15


class Atlas(NamedTuple):
    regions: Volume
    names: Mapping[int, str]
    nearby: float = 0.0  # mm within which a peak in no region is said to be near one

    def name_at(self, position: np.ndarray, reach: float) -> str:
        """The nearest region within ``reach`` mm: a coarse voxel's centre may miss the cortex."""
        (data, affine), reach = self.regions, max(reach, self.nearby)
        centre = np.linalg.solve(affine, [*position, 1])[:3]
        own = np.ceil(centre - 0.5).astype(int)
        if ((own >= 0) & (own < data.shape)).all() and data[*own]:
            return self.name_of(round(float(data[*own])), is_outside=False)
        steps = np.ceil(reach / voxel_sizes(affine))
        low = np.clip(np.floor(centre - steps), 0, data.shape).astype(int)
        high = np.clip(np.ceil(centre + steps) + 1, 0, data.shape).astype(int)
        near = np.argwhere(data[tuple(map(slice, low, high))]) + low
        distances = np.linalg.norm(apply_affine(affine, near) - position, axis=1)
        if not len(near) or distances.min() > max(reach, voxel_sizes(affine).max()):
            return ""
        index = round(float(data[tuple(near[distances.argmin()])]))
        return self.name_of(index, is_outside=bool(self.nearby and distances.min() > INSIDE))

    def name_of(self, number: int, is_outside: bool) -> str:
        return "near " * is_outside + self.names.get(number, f"region {number}")


def clusters(
    volume: Volume, threshold: float, atlas: Atlas | None = None
) -> Iterator[dict[str, Any]]:
    """Connected voxels of one sign beyond ``threshold``, the highest peak first."""
    (data, affine), spacing, found = volume, voxel_sizes(volume.affine), []
    # Of voxels with one value, as in a painted parcel, an inner one wins.
    heights = np.abs(data) + 1e-5 * ndimage.uniform_filter(np.abs(data).astype(float), 5)
    for sign in (1, -1):
        labels = ndimage.label(beyond := sign * data > threshold)[0]
        tops = _local_peaks(heights, beyond)
        tops = tops[np.argsort(-heights[*tops.T], kind="stable")]
        owners, sizes = labels[*tops.T], np.bincount(labels.ravel()) * spacing.prod()
        found += [(tops[owners == label], sizes[label]) for label in np.unique(owners)]

    def peak(voxel: np.ndarray) -> dict[str, Any]:
        position = apply_affine(affine, voxel)
        region = atlas.name_at(position, spacing.max() / 2) if atlas else ""
        return coordinates(position) | {"peak": data[*voxel], "region": region}

    for tops, mm3 in sorted(found, key=lambda cluster: -heights[*cluster[0][0]]):
        first, *others = map(peak, tops[apart(apply_affine(affine, tops), mm3)])
        yield first | {"volume_mm3": round(mm3), "subpeaks": others}


def _local_peaks(heights: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Those ``within`` that no neighbour there tops. By faces, so that every cluster has one."""
    voxels, own = (
        np.transpose(np.unravel_index(np.flatnonzero(within), within.shape)),
        heights[within],
    )
    padded, steps = np.pad(heights * within, 1), np.r_[np.eye(3, dtype=int), -np.eye(3, dtype=int)]
    return voxels[np.all([own >= padded[*(voxels + 1 + step).T] for step in steps], axis=0)]


def coordinates(position: np.ndarray) -> dict[str, Any]:
    return dict(zip("xyz", position.astype(float).round(1) + 0.0, strict=True))


def apart(points: np.ndarray, mm3: float) -> list[int]:
    """Of a cluster's local peaks, the highest first: those to list for a cluster of that size."""
    kept, free = [0], np.ones(len(points), bool)
    for _ in range(min(int(mm3 // MM3_PER_SUBPEAK), MOST_SUBPEAKS)):
        free &= np.linalg.norm(points - points[kept[-1]], axis=1) >= APART
        if not free.any():
            break
        kept.append(int(free.argmax()))
    return kept
