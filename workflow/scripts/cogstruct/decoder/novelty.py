"""Whether a new map is like the maps that a model was trained on."""

from dataclasses import replace
from typing import Self

import numpy as np

from cogstruct.archive import record
from cogstruct.models.classes import class_means
from cogstruct.models.folds import strata
from cogstruct.models.scaling import correlations, unit
from cogstruct.models.training import Training

N_AXES = 20
MARGIN = 1.5  # how far beyond the training maps' 1st and 99th percentiles a map may lie


@record("novelty")
class Novelty:
    """The training maps' range of scales, their main axes, and their classes' means."""

    scale_range: np.ndarray
    axes: np.ndarray
    means: np.ndarray
    least_explained: float = 0.0
    least_lead: float = 0.0

    @classmethod
    def of(cls, training: Training) -> Self:
        from sklearn.utils.extmath import (
            randomized_svd,
        )  # slow to import, and of no use to decoding

        values = training.values
        low, high = np.percentile(_scales(values), [1, 99])
        # The thresholds come from people whom the axes have not seen, as a new map's person is.
        seen = np.unique_inverse(training.groups).inverse_indices % 2 == 0
        n_axes = max(1, min(N_AXES, seen.sum(), values.shape[1] // 2))
        novelty = cls(
            np.array([low / MARGIN, high * MARGIN]),
            randomized_svd(unit(values[seen]), n_axes, random_state=training.seed)[2],
            class_means(values[seen], strata(training.outcome, training.kind)[seen]),
        )
        leads = novelty._lead(values[~seen])
        return replace(
            novelty,
            least_explained=np.percentile(novelty._explained(values[~seen]), 1) / MARGIN,
            least_lead=min(np.percentile(leads, 1), leads.mean() - 2.5 * leads.std(), 0),
        )

    def flags(self, values: np.ndarray) -> list[str]:
        """For one map, of shape (1, columns)."""
        low, high = self.scale_range
        findings = {
            "other scale": not low <= _scales(values)[0] <= high,
            "poor fit": self._explained(values)[0] < self.least_explained,
            "opposite sign": len(self.means) and self._lead(values)[0] < self.least_lead,
        }
        return [finding for finding, found in findings.items() if found]

    def _lead(self, values: np.ndarray) -> np.ndarray:
        """How much better a map matches some class's mean than its negative does."""
        r = correlations(values, self.means)
        return r.max(axis=1) + r.min(axis=1)

    def _explained(self, values: np.ndarray) -> np.ndarray:
        return ((unit(values) @ self.axes.T) ** 2).sum(axis=1)


def _scales(values: np.ndarray) -> np.ndarray:
    return np.linalg.norm(values, axis=1) / np.sqrt(values.shape[1])
