"""Volumes in memory, and as NIfTI images with fresh headers."""

from typing import NamedTuple

import numpy as np
from nibabel import Nifti1Image
from nibabel.orientations import axcodes2ornt, inv_ornt_aff, io_orientation, ornt_transform

TO_LAS = axcodes2ornt("LAS")
N_POINTS = 5000


class Volume(NamedTuple):
    """Finite float32 values, stored left, anterior, superior (LAS), and their affine."""

    data: np.ndarray
    affine: np.ndarray

    def at(self, points: np.ndarray) -> np.ndarray:
        """Of the voxel nearest to each point (in mm); 0 beyond the image."""
        places = flat_indices(self.data.shape, self.affine, points)
        return np.where(places >= 0, self.data.take(places), 0).astype(np.float32)

    def data_points(self) -> np.ndarray:
        """The places, in mm, of an even sample of the nonzero voxels."""
        nonzero = np.flatnonzero(self.data != 0)
        sample = nonzero[:: nonzero.size // N_POINTS + 1]
        voxels = np.array(np.unravel_index(sample, self.data.shape))
        return (self.affine[:3, :3] @ voxels + self.affine[:3, 3:]).T


def flat_indices(shape: tuple[int, ...], affine: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of the voxel nearest to each point, or -1. A row per axis, as NumPy is slow on short rows."""
    to_voxels = np.linalg.inv(affine)[:3]
    voxels = np.rint(to_voxels[:, :3] @ points.T + to_voxels[:, 3:]).astype(int)
    inside = ((voxels >= 0) & (voxels < np.c_[[*shape]])).all(axis=0)
    return np.where(inside, np.ravel_multi_index(tuple(voxels), shape, "clip"), -1)


def to_las(affine: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The turn, for nibabel's ``apply_orientation``, and the affine after it."""
    turn = ornt_transform(io_orientation(affine), TO_LAS)
    return turn, affine @ inv_ornt_aff(turn, shape)


def voxel_ml(affine: np.ndarray) -> float:
    return abs(float(np.linalg.det(affine))) / 1000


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
