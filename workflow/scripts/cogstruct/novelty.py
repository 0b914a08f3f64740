"""Whether a new map is like the maps that a model was trained on."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from cogstruct.evaluation.reliability import correlations
from cogstruct.folds import strata

N_AXES = 20
MARGIN = 1.5  # how far beyond the training maps' 1st and 99th percentiles a map may lie
MIN_COVERAGE = 0.9


class Novelty(BaseEstimator):
    """The training maps' range of scales, their main axes, and their classes' means."""

    def fit(self, values: np.ndarray, subjects: np.ndarray, outcome: np.ndarray) -> Self:
        low, high = np.percentile(_scales(values), [1, 99])
        self.scale_range_ = np.array([low / MARGIN, high * MARGIN])
        # The threshold comes from people whom the axes have not seen, as a new map's person is.
        seen = np.unique_inverse(subjects).inverse_indices % 2 == 0
        n_axes = max(1, min(N_AXES, seen.sum(), values.shape[1] // 2))
        self.axes_ = randomized_svd(normalize(values[seen]), n_axes, random_state=0)[2]
        self.least_explained_ = np.percentile(self._explained(values[~seen]), 1) / MARGIN
        groups = strata(outcome, 3)[seen]
        self.means_ = np.array([values[seen][groups == g].mean(axis=0) for g in np.unique(groups)])
        leads = self._lead(values[~seen])
        self.least_lead_ = min(np.percentile(leads, 1), leads.mean() - 2.5 * leads.std(), 0)
        return self

    def flags(self, values: np.ndarray, coverage: float) -> list[str]:
        """For one map, of shape (1, voxels), that covers this share of the model's voxels."""
        low, high = self.scale_range_
        findings = {
            "little coverage": coverage < MIN_COVERAGE,
            "other scale": not low <= _scales(values)[0] <= high,
            "poor fit": self._explained(values)[0] < self.least_explained_,
            "opposite sign": len(self.means_) and self._lead(values)[0] < self.least_lead_,
        }
        return [finding for finding, found in findings.items() if found]

    def _lead(self, values: np.ndarray) -> np.ndarray:
        """How much better a map matches some class's mean than its negative does."""
        r = correlations(values, self.means_)
        return r.max(axis=1) + r.min(axis=1)

    def _explained(self, values: np.ndarray) -> np.ndarray:
        return ((normalize(values) @ self.axes_.T) ** 2).sum(axis=1)


def _scales(values: np.ndarray) -> np.ndarray:
    return np.linalg.norm(values, axis=1) / np.sqrt(values.shape[1])
