"""Weights and intercepts."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.preprocessing import normalize

from cogstruct.archive import record
from cogstruct.models.predictor import Predictor
from cogstruct.models.scaling import Scaler


@record("linear")
class Linear(Predictor):
    coef: np.ndarray  # classes × voxels, or voxels
    intercept: np.ndarray | float
    classes: np.ndarray | None = None
    unit_norm: bool = False  # each map is first brought to a norm of 1

    def on_raw_values(self, scaler: Scaler) -> Self:
        """With the scaling folded into the weights."""
        coef = self.coef.astype(np.float64) / scaler.scale
        intercept = self.intercept - coef @ scaler.mean
        return replace(self, coef=coef, intercept=intercept, unit_norm=scaler.unit_norm)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return (normalize(values) if self.unit_norm else values) @ self.coef.T + self.intercept

    def estimate(self, values: np.ndarray) -> tuple[np.ndarray, None]:
        return self.scores(values), None
