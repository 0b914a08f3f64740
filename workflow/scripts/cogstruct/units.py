"""A feature table's columns on one scale, so that no column's unit matters."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator


class Units(BaseEstimator):
    """Each column in its training SDs. Zero stays zero, which the topic models rely on."""

    def fit(self, values: np.ndarray) -> Self:
        self.sd_ = values.std(axis=0, dtype=float)
        # A column that barely varies in training would otherwise swamp a new map.
        reach = np.ptp(values, axis=0)
        self.limits_ = np.array([values.min(axis=0) - reach, values.max(axis=0) + reach])
        return self

    def transform(self, values: np.ndarray) -> np.ndarray:
        return (values.clip(*self.limits_) / self.sd_).astype(np.float32)
