"""A 3-D image in memory."""

from typing import NamedTuple

import numpy as np


class Volume(NamedTuple):
    """Finite float32 values, stored left, anterior, superior (LAS), and their affine."""

    data: np.ndarray
    affine: np.ndarray
