"""95% intervals for cross-validated scores.

The variance comes from a jackknife over the design's independent units, its subjects. Folds share
training maps, which that variance misses; Nadeau and Bengio's (2003) factor makes room for it.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.stats import t as student

MAX_BLOCKS = 1000  # beyond this, subjects are left out several at a time


class Jackknife:
    def __init__(self, units: np.ndarray, n_folds: int) -> None:
        self.blocks = np.unique_inverse(units).inverse_indices % MAX_BLOCKS
        self.n_blocks = int(self.blocks.max()) + 1
        self.inflation = 1 + n_folds / (n_folds - 1) if n_folds > 1 else 1.0  # one model, fixed

    def replicates(
        self, statistic: Callable[[np.ndarray], np.ndarray], terms: np.ndarray
    ) -> np.ndarray:
        """A statistic of the sums of per-map ``terms``: of all, then with each subject left out."""
        sums = np.zeros((self.n_blocks + 1, *terms.shape[1:]))
        np.add.at(sums, self.blocks + 1, terms)
        with np.errstate(divide="ignore", invalid="ignore"):
            return statistic(sums.sum(axis=0) - sums)

    def variance(self, replicates: np.ndarray) -> float:
        found = replicates[1:][np.isfinite(replicates[1:])]
        return float(self.inflation * (self.n_blocks - 1) * found.var()) if len(found) else np.nan

    def interval(self, replicates: np.ndarray, least_se: float = 0.0) -> tuple[float, float]:
        """``least_se`` stands for what the sample is too small to show, such as a rare error."""
        reach = _quantile(self.n_blocks - 1) * np.sqrt(self.variance(replicates) + least_se**2)
        return replicates[0] - reach, replicates[0] + reach

    def positive_interval(self, replicates: np.ndarray) -> tuple[float, float]:
        """For an error, whose spread grows with its size.

        A model that predicts almost a constant has almost no variance, but still a bias of 1/n.
        """
        low, high = self.interval(np.log(np.maximum(replicates, 1e-300)), 1 / self.n_blocks)
        return np.exp(low), np.exp(high)

    def share_interval(self, replicates: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Wilson's interval for a share of maps with these weights, at their effective number."""
        share, variance = np.clip(replicates[0], 0, 1), self.variance(replicates)
        n_subjects = len(np.unique(self.blocks[weights > 0]))
        n = weights.sum() ** 2 / np.square(weights, dtype=float).sum() / self.inflation
        n = min(n, share * (1 - share) / variance) if variance > 1e-12 and 0 < share < 1 else n
        t = _quantile(max(n_subjects - 1, 1))
        centre, reach = (
            share + t**2 / (2 * n),
            t * np.sqrt(share * (1 - share) / n + (t / (2 * n)) ** 2),
        )
        low, high = np.clip((centre + np.array([-reach, reach])) / (1 + t**2 / n), 0, 1)
        return min(low, share), max(high, share)


@cache
def _quantile(dof: int) -> float:
    return float(student.ppf(0.975, dof))
