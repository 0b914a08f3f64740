"""A feature table's columns on one scale, so that no column's unit matters."""

from typing import Self

import numpy as np

from cogstruct.archive import record


@record("units")
class Units:
    """Each column in its training SDs. Zero stays zero, which the topic models rely on."""

    sd: np.ndarray
    limits: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        # A column that barely varies in training would otherwise swamp a new map.
        reach = np.ptp(values, axis=0)
        limits = np.array([values.min(axis=0) - reach, values.max(axis=0) + reach])
        return cls(values.std(axis=0, dtype=float), limits)

    def transform(self, values: np.ndarray) -> np.ndarray:
        return (values.clip(*self.limits) / self.sd).astype(np.float32)
