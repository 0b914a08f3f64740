"""Clusters and their peaks in MNI millimetres, named by an atlas."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from nibabel.affines import apply_affine, voxel_sizes
from scipy import ndimage

from cogstruct.spaces.volume.image import Volume


class Atlas(NamedTuple):
    regions: Volume
    names: Mapping[int, str]

    def name_at(self, position: np.ndarray, reach: float) -> str:
        """The nearest region within ``reach`` mm: a coarse voxel's centre may miss the cortex."""
        data, affine = self.regions
        centre = apply_affine(np.linalg.inv(affine), position)
        steps = np.ceil(reach / voxel_sizes(affine))
        low = np.clip(np.floor(centre - steps), 0, data.shape).astype(int)
        high = np.clip(np.ceil(centre + steps) + 1, 0, data.shape).astype(int)
        near = np.argwhere(data[tuple(map(slice, low, high))]) + low
        distances = np.linalg.norm(apply_affine(affine, near) - position, axis=1)
        if not len(near) or distances.min() > max(reach, voxel_sizes(affine).max()):
            return ""
        index = round(float(data[tuple(near[distances.argmin()])]))
        return self.names.get(index, f"region {index}")


def clusters(
    volume: Volume, threshold: float, atlas: Atlas | None = None
) -> Iterator[dict[str, Any]]:
    """Connected voxels of one sign beyond ``threshold``, the highest peak first."""
    data, affine = volume
    found: list[tuple[Any, int]] = []
    for sign in (1, -1):
        labels, count = ndimage.label(sign * data > threshold)
        peaks = ndimage.maximum_position(sign * data, labels, range(1, count + 1))
        found += zip(peaks, np.bincount(labels.ravel())[1:], strict=True)
    spacing = voxel_sizes(affine)
    for peak, n_voxels in sorted(found, key=lambda cluster: -abs(data[cluster[0]])):
        position = apply_affine(affine, peak)
        yield dict(zip("xyz", position.round(1), strict=True)) | {
            "peak": data[peak],
            "volume_mm3": round(n_voxels * spacing.prod()),
            "region": atlas.name_at(position, spacing.max() / 2) if atlas else "",
        }
