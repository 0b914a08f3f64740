"""What the linear decoders share: scaling as a tuned choice, and work in the maps' span."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from cogstruct.models.linear.predictor import Linear
from cogstruct.models.scaling import Scaler
from cogstruct.models.training import Fit, Settings, Training

SCALINGS = ("voxels", "maps", "maps+voxels", "none")
REGRESSION_SCALINGS = ("none", "voxels", "maps", "maps+voxels")


def scaled(
    training: Training, scalings: Sequence[str] = SCALINGS, **axes: Sequence[Any]
) -> Iterator[tuple[Scaler, np.ndarray, list[Settings]]]:
    """Each scaling of the training maps, with the settings to try on it."""
    if training.is_sparse:  # lesions gain from their roots, and little from scaled voxels
        scalings = [scaling.replace("maps+voxels", "roots") for scaling in scalings]
    scalings = training.options.get("scalings", scalings)
    for scaling, grid in groupby(training.grid(scaling=scalings, **axes), lambda s: s["scaling"]):
        scaler = Scaler(training.values, scaling)
        yield scaler, scaler(training.values), list(grid)


def row_space(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates and orthonormal basis of the maps' span, where every L2 solution lies."""
    wide = len(values) <= values.shape[1]
    values = values.astype(np.float64)
    power, vectors = np.linalg.eigh(values @ values.T if wide else values.T @ values)
    keep = power > 1e-9 * power[-1]
    vectors, sizes = vectors[:, keep], np.sqrt(power[keep])
    return (
        (vectors * sizes, (vectors / sizes).T @ values) if wide else (values @ vectors, vectors.T)
    )


def linear_fit(on_scaled: Linear, scaler: Scaler, converged: bool = True) -> Fit:
    linear = on_scaled.on_raw_values(scaler)
    diagnostics = {"converged": bool(converged), "collapsed": not linear.coef.any()}
    maps = {"weights": np.atleast_2d(linear.coef)}
    if scaler.of_voxels:  # quiet voxels then get large weights, though they contribute little
        maps["weights_per_sd"] = maps["weights"] * scaler.sd
    return Fit(linear, maps, diagnostics)
