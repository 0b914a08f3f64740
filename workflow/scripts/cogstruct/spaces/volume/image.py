"""Volumes in memory, and as NIfTI images with fresh headers."""

from typing import NamedTuple

import numpy as np
from nibabel import Nifti1Image
from nibabel.orientations import axcodes2ornt

TO_LAS = axcodes2ornt("LAS")


class Volume(NamedTuple):
    """Finite float32 values, stored left, anterior, superior (LAS), and their affine."""

    data: np.ndarray
    affine: np.ndarray

    def at(self, points: np.ndarray) -> np.ndarray:
        """Of the voxel nearest to each point (in mm); 0 beyond the image."""
        # With a row per axis, since NumPy is slow along short rows.
        to_voxels, shape = np.linalg.inv(self.affine)[:3], self.data.shape
        voxels = np.rint(to_voxels[:, :3] @ points.T + to_voxels[:, 3:]).astype(int)
        inside = ((voxels >= 0) & (voxels < np.c_[[*shape]])).all(axis=0)
        values = self.data.take(np.ravel_multi_index(tuple(voxels), shape, "clip"))
        return np.where(inside, values, 0).astype(np.float32)

    def data_points(self, at_most: int = 5000) -> np.ndarray:
        """The places, in mm, of an even sample of the nonzero voxels."""
        nonzero = np.flatnonzero(self.data != 0)
        sample = nonzero[:: nonzero.size // at_most + 1]
        voxels = np.array(np.unravel_index(sample, self.data.shape))
        return (self.affine[:3, :3] @ voxels + self.affine[:3, 3:]).T


def to_image(data: np.ndarray, affine: np.ndarray) -> Nifti1Image:
    image = Nifti1Image(data.astype(np.float32), affine)
    image.set_sform(affine, code="aligned")
    image.set_qform(affine, code="aligned")
    image.header.set_xyzt_units("mm")
    return image


def unmask(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Voxels, or maps × voxels, as a 3-D or 4-D array that is zero outside the mask."""
    data = np.zeros(mask.shape + values.shape[:-1], np.float32)
    data[mask] = values.T
    return data
