"""Taking some directions out of a matrix."""

import numpy as np

TINY = 1e-7  # of a direction's variance: below this, it is rounding


def basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal, for columns whose values are near 1 in size. It leaves out mere rounding."""
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return left[:, sizes**2 > TINY]


def without(directions: np.ndarray, values: np.ndarray) -> np.ndarray:
    """``directions`` are orthonormal."""
    directions = directions.astype(values.dtype)
    return values - directions @ (directions.T @ values)
