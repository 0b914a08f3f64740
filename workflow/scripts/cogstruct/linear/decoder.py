"""What the linear decoders share: scaling as a tuned choice, and plain arrays to predict with."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.preprocessing import normalize

from cogstruct.training import Settings, Training

SCALINGS = ("voxels", "maps", "maps+voxels", "none")
REGRESSION_SCALINGS = ("none", "voxels")  # the size of a map may be what predicts


class Scaler:
    """Centre, scale as ``scaling`` says, and bring the mean squared norm of a map to 1.

    The last step lets one grid of penalties serve any units and any number of voxels.
    """

    def __init__(self, values: np.ndarray, scaling: str) -> None:
        self.unit_norm = "maps" in scaling
        values = normalize(values) if self.unit_norm else values
        self.mean = values.mean(axis=0)
        sd = values.std(axis=0)
        # A voxel that barely varies in training would otherwise swamp a new map.
        scale = np.maximum(sd, 0.1 * sd.mean()) if "voxels" in scaling else np.ones_like(sd)
        self.scale = scale * np.linalg.norm(sd / scale) if sd.any() else np.ones_like(sd)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return ((normalize(values) if self.unit_norm else values) - self.mean) / self.scale


def scaled(
    training: Training, scalings: Sequence[str] = SCALINGS, **axes: Sequence[Any]
) -> Iterator[tuple[Scaler, np.ndarray, list[Settings]]]:
    """Each scaling of the training maps, with the settings to try on it."""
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
    basis = vectors[:, keep].T
    if wide:
        basis = (basis / np.sqrt(power[keep, None])) @ values
    return values @ basis.T, basis


class Linear(BaseEstimator):
    """Weights and intercepts. Holding nothing else, it outlives any library's own classes."""

    coef_: np.ndarray
    intercept_: np.ndarray
    unit_norm_: bool = False
    converged_: bool = True

    def with_weights(self, coef: np.ndarray, intercept: Any, **fitted: Any) -> Self:
        self.__dict__.update(coef_=coef, intercept_=np.asarray(intercept), **fitted)
        return self

    def on_raw_values(self, scaler: Scaler) -> Self:
        """Fold the scaling into the weights."""
        coef = self.coef_.astype(np.float64) / scaler.scale
        return self.with_weights(
            coef, self.intercept_ - coef @ scaler.mean, unit_norm_=scaler.unit_norm
        )

    def diagnostics(self) -> dict[str, Any]:
        return {"converged": self.converged_, "collapsed": not self.coef_.any()}

    def _response(self, X: np.ndarray) -> np.ndarray:
        return (normalize(X) if self.unit_norm_ else X) @ self.coef_.T + self.intercept_


class LinearClassifier(ClassifierMixin, Linear):
    classes_: np.ndarray

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self._response(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self._response(X).argmax(axis=1)]


class LinearRegressor(RegressorMixin, Linear):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._response(X)
