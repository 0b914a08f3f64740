"""From class means to topics: the mixtures of them that have the highest peaks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from cogstruct.models.classes import class_means
from cogstruct.models.concepts.naming import tie

# A component of the means counts by its size to this power. At 0, as in ICA, components that are
# mostly noise would count in full; at 1, concepts that often go together would stay mixed.
EMPHASIS = 2 / 3
SHRINKAGE = 0.5  # of the covariance of the means' errors, towards a sphere
MAX_COLUMNS = 10_000  # more add time, and no precision
TOLERANCE, MAX_STEPS = 1e-6, 1000


class Topics(NamedTuple):
    maps: np.ndarray
    loadings: np.ndarray  # topics × classes


class Factors:
    """The topics of one set of maps. ``concepts``, if given, has a row per class."""

    def __init__(
        self,
        values: np.ndarray,
        codes: np.ndarray,
        groups: np.ndarray,
        n_classes: int,
        concepts: pd.DataFrame | None,
        seeds: np.ndarray,
    ) -> None:
        self.concepts, self.seeds = concepts, seeds
        self.means = class_means(values, codes, np.arange(n_classes))
        step = -(-values.shape[1] // MAX_COLUMNS)
        means = self.means[:, ::step].astype(float)
        errors = error_covariance(values[:, ::step] - means[codes], codes, groups, n_classes)
        errors /= errors.diagonal().mean() or 1.0
        metric = (1 - SHRINKAGE) * errors + SHRINKAGE * np.eye(n_classes)
        self.gram = means @ means.T
        power, vectors = eigh(self.gram, metric)
        keep = power >= 1e-9 * power[-1]
        share = power[keep] / power[-1] if power[-1] > 0 else np.ones(keep.sum())
        self.components = (vectors[:, keep] * share ** ((EMPHASIS - 1) / 2)).T
        maps = self.components @ means
        maps -= maps.mean(axis=1, keepdims=True)
        self.maps = (maps / (maps.std() or 1.0)).astype(np.float32)
        # All topics that the means hold, from a start at which each is one class's own.
        self.every, heights, _ = climb(self.maps, _orthonormal(metric @ vectors[:, keep]), 40)
        self.every = self.every[np.argsort(-heights, kind="stable")]

    def mixing(self, n_topics: int | None) -> tuple[np.ndarray, list[str], bool]:
        """Topics × classes, the concept of each topic or "", and whether the search converged.

        There are no more than the means hold, which is also the default.
        """
        own = self.every[:n_topics]
        others = (np.random.default_rng(seed).normal(size=own.shape) for seed in self.seeds)
        found = [climb(self.maps, start) for start in (own, *map(_orthonormal, others))]
        # The first of equals, so that rounding does not choose among starts that end alike.
        top = max(heights.sum() for _, heights, _ in found)
        rotation, heights, converged = next(f for f in found if f[1].sum() >= top - 1e-4 * abs(top))
        mixing = rotation[np.argsort(-heights, kind="stable")] @ self.components
        names = [""] * len(mixing)
        if self.concepts is not None and not self.concepts.empty:
            basis, names = tie(self._loadings(mixing).T, self.concepts)
            mixing = np.linalg.solve(basis, mixing)
        sizes = np.sqrt(np.vecdot(mixing @ self.gram, mixing).clip(0))
        return mixing / np.where(sizes > 0, sizes, 1)[:, None], names, converged

    def topics(self, n_topics: int | None) -> Topics:
        mixing = self.mixing(n_topics)[0]
        return Topics(mixing.astype(np.float32) @ self.means, self._loadings(mixing))

    def _loadings(self, mixing: np.ndarray) -> np.ndarray:
        return np.linalg.pinv(mixing @ self.gram @ mixing.T) @ mixing @ self.gram


def error_covariance(
    residuals: np.ndarray, codes: np.ndarray, groups: np.ndarray, n_classes: int
) -> np.ndarray:
    """Classes × classes, summed over columns. One person's maps err together."""
    weights = np.eye(n_classes)[codes].T / np.bincount(codes, minlength=n_classes).clip(1)[:, None]
    total = np.zeros((n_classes, n_classes))
    for group in np.unique(groups):
        own = groups == group
        total += weights[:, own] @ (residuals[own] @ residuals[own].T) @ weights[:, own].T
    return total


def climb(
    maps: np.ndarray, rotation: np.ndarray, max_steps: int = MAX_STEPS
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Orthonormal rows R that raise Σ max(R ``maps``, 0)³; each row's term; whether they settled.

    R may have fewer rows than columns, so that the topics' span is found along with their basis.
    The sum is convex, so no step can lower it (Journée et al., 2010).
    """
    total, settled = 0.0, False
    for _ in range(max_steps):
        peaks = np.maximum(rotation.astype(maps.dtype) @ maps, 0)
        slopes = (np.square(peaks) @ maps.T).astype(float)
        heights, rotation = np.vecdot(slopes, rotation), _orthonormal(slopes)
        if settled := bool(heights.sum() <= total * (1 + TOLERANCE)):
            break
        total = heights.sum()
    return rotation, heights, settled


def _orthonormal(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix.astype(float), full_matrices=False)
    return left @ right
