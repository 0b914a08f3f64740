"""Volumes in memory, and as NIfTI images with fresh headers."""

from typing import NamedTuple

import numpy as np
from nibabel import Nifti1Image


class Volume(NamedTuple):
    """Finite float32 values, stored left, anterior, superior (LAS), and their affine."""

    data: np.ndarray
    affine: np.ndarray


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
