"""Whether a new map is like the maps that a model was trained on."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

N_AXES = 20
MARGIN = 1.5  # how far beyond the training maps' 1st and 99th percentiles a map may lie
MIN_COVERAGE = 0.9


class Novelty(BaseEstimator):
    """The training maps' range of scales, and how much of a new map their main axes explain."""

    def fit(self, values: np.ndarray, subjects: np.ndarray) -> Self:
        low, high = np.percentile(_scales(values), [1, 99])
        self.scale_range_ = np.array([low / MARGIN, high * MARGIN])
        # The threshold comes from people whom the axes have not seen, as a new map's person is.
        seen = np.unique_inverse(subjects).inverse_indices % 2 == 0
        n_axes = max(1, min(N_AXES, seen.sum(), values.shape[1] // 2))
        self.axes_ = randomized_svd(normalize(values[seen]), n_axes, random_state=0)[2]
        self.least_explained_ = np.percentile(self._explained(values[~seen]), 1) / MARGIN
        return self

    def flags(self, values: np.ndarray, coverage: float) -> list[str]:
        """For one map, of shape (1, voxels), that covers this share of the model's voxels."""
        low, high = self.scale_range_
        findings = {
            "little coverage": coverage < MIN_COVERAGE,
            "other scale": not low <= _scales(values)[0] <= high,
            "poor fit": self._explained(values)[0] < self.least_explained_,
        }
        return [finding for finding, found in findings.items() if found]

    def _explained(self, values: np.ndarray) -> np.ndarray:
        return ((normalize(values) @ self.axes_.T) ** 2).sum(axis=1)


def _scales(values: np.ndarray) -> np.ndarray:
    return np.linalg.norm(values, axis=1) / np.sqrt(values.shape[1])
