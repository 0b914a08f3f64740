"""From t to z."""

import math

import numpy as np


def as_z(data: np.ndarray, dof: float | None) -> np.ndarray:
    if dof is None or math.isinf(dof):
        return data
    z = np.zeros_like(data)
    z[data != 0] = t_to_z(data[data != 0], dof)
    return z


def t_to_z(t: np.ndarray, dof: float) -> np.ndarray:
    """The z with the same tail probability, finite for any finite t."""
    from scipy import special

    size = np.abs(t).astype(np.float64)
    tail = special.stdtr(dof, -size)
    far = tail < 1e-300
    log_tail = np.log(np.where(far, 1, tail))
    # The tail is I_x(a, 1/2) / 2, whose series (DLMF 8.17.8) is all but geometric out here.
    a, x = dof / 2, dof / (dof + size[far] ** 2)
    log_tail[far] = (
        a * np.log(x)
        + np.log1p(-x) / 2
        - np.log(dof)
        - special.betaln(a, 0.5)
        - np.log1p(-x * (a + 0.5) / (a + 1))
    )
    return np.copysign(special.ndtri_exp(log_tail), t)
