"""Which voxels vary with the outcome, at one family-wise error rate over all comparisons.

A voxel must pass two tests. Permuting the outcome allows for noise of any shape, if it is alike in
all people. Flipping each person's sign allows for noise of any size, if it is symmetric.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from cogstruct.models.folds import MIN_UNITS
from cogstruct.models.residuals import basis
from cogstruct.spaces.volume.mask import column_blocks
from cogstruct.stats.effects import WITHIN, Effect, random_signs

HALF_TRUSTED = 30  # people, with whom their own variance counts as much as the pooled one
UNDERSTATED = 1.5  # the factor by which residuals understate differences in log variance, about
ROUNDING = 1e-5  # of a correlation


def is_testable(effect: Effect) -> bool:
    """Whether it has enough people, and the confounds leave something of it."""
    return effect.n_units().max() >= MIN_UNITS and effect.dof > 1 and effect.variance > 0


def voxel_test(
    blocks: Iterable[np.ndarray], effects: Sequence[Effect], n: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each effect: each voxel's correlation with each column of its outcome, and its p-value.

    ``blocks`` are the maps, some columns at a time. The largest statistic in each of ``n``
    shuffles, over all voxels, effects and both signs, gives the p-values.
    """
    signs = random_signs(n, max(effect.units.max() for effect in effects) + 1, seed)
    tests = [_Test(effect, signs, seed + k) for k, effect in enumerate(effects)]
    for values in blocks:
        for test in tests:
            test.add(values)
    nulls, found = np.sort(np.max([test.z(test.largest) for test in tests], axis=0)), []
    for test in tests:
        observed = np.concatenate(test.observed, axis=-1)
        sizes = test.z(np.abs(observed) - ROUNDING)
        beaten = [np.searchsorted(null, z) for null, z in zip(nulls, sizes, strict=True)]
        found.append((observed[0], 1 - np.min(beaten, axis=0) / (n + 1)))
    return found


class _Test:
    """One effect's statistics, as the voxels pass: first of the permutations, then of the flips."""

    def __init__(self, effect: Effect, signs: np.ndarray, seed: int) -> None:
        # Flips of too few people would repeat their own result, and raise everyone's threshold.
        contrasts = effect.varying() * (effect.n_units() >= MIN_UNITS)
        contrasts = _unit_columns(contrasts).T.astype(np.float32)
        self.is_mirrored = len(contrasts) == 2 and np.allclose(contrasts[0], -contrasts[1])
        self.effect, self.contrasts = effect, contrasts[:1] if self.is_mirrored else contrasts
        present, self.units = np.unique_inverse(effect.units)
        self.signs = signs[:, present]
        # To permute each person's two maps is to flip the sign of their difference.
        is_paired = effect.name == WITHIN and len(self.units) == 2 * len(present)
        self.orders = None if is_paired else effect.orders(len(signs) - 1, seed)
        self.observed: list[np.ndarray] = []
        self.largest = np.zeros((2, len(signs)))

    def add(self, values: np.ndarray) -> None:
        voxels = _unit_columns(self.effect.residual(self.effect.cases(values))).astype(np.float32)
        # A noisy group must not pass its noise on to the mean, or its flips would be too small.
        sds = self._sds(voxels)
        own, observed = sds * self.effect.whitened_residual(voxels, sds), []
        for contrast in self.contrasts:
            lengths = self._flipped_lengths(contrast, sds)
            parts = self._by_unit(contrast, own, np.mean(lengths**2))
            permuted = flipped = _largest(self.signs, parts) / lengths
            if self.orders is not None:
                outcomes = _unit_columns(self.effect.residual(contrast[self.orders].T))
                permuted = _largest(outcomes.T, voxels)
            self.largest = np.maximum(self.largest, [permuted, flipped])
            observed.append([contrast @ voxels, parts.sum(axis=0)])
        both = np.swapaxes(observed, 0, 1)
        self.observed.append(np.concatenate([both, -both], axis=1) if self.is_mirrored else both)

    def z(self, correlations: np.ndarray) -> np.ndarray:
        """Wallace's normal score, on which comparisons of few maps and of many count alike."""
        squares = np.square(correlations.clip(0, 1 - 2 * ROUNDING), dtype=float)
        return np.sqrt(-(self.effect.dof - 1.5) * np.log1p(-squares))

    def _sds(self, voxels: np.ndarray) -> np.ndarray:
        """A column of each case's noise, as far as that follows the outcome by more than chance."""
        power = np.vecdot(voxels, voxels)
        logs, terms = np.log(power + 0.01 * power.mean() + 1e-12), basis(self.effect.varying())
        fitted = terms @ (terms.T @ logs)
        chance = 2 * terms.shape[1] * np.var(logs - fitted)
        fitted *= max(1 - chance / (fitted @ fitted + 1e-12), 0)
        return np.exp(UNDERSTATED * fitted.clip(-2, 2) / 2)[:, None].astype(np.float32)

    def _flipped_lengths(self, contrast: np.ndarray, sds: np.ndarray) -> np.ndarray:
        """The share of each flipped contrast that the mean and the confounds leave."""
        flipped = sds**2 * (contrast * self.signs[:, self.units]).T
        lengths = np.linalg.norm(self.effect.whitened_residual(flipped, sds), axis=0)
        return (lengths / (lengths[0] or 1)).clip(1e-3)

    def _by_unit(self, contrast: np.ndarray, voxels: np.ndarray, kept: float) -> np.ndarray:
        """Units × voxels: each one's part in the correlation, scaled by how much those vary.

        That is Welch's correction, or the second level of a mixed model. With few people it is a
        noisy one, and so is drawn towards none.
        """
        members = sparse.csr_array((contrast, (self.units, np.arange(len(contrast)))))
        parts, shares = members @ voxels, np.bincount(self.units, contrast**2)
        trust = 1 / (1 + (HALF_TRUSTED * np.sum(shares**2)) ** 4)
        inflation = self.effect.dof * np.sum(parts**2, axis=0) / kept
        return parts / np.sqrt(1 - trust + trust * inflation + 1e-12, dtype=np.float32)


def _largest(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of each row of their product, whatever its sign."""
    top = np.zeros(len(weights))
    for part in column_blocks((len(weights), values.shape[1])):
        found = weights @ values[:, part]
        top = np.max([top, found.max(axis=1), -found.min(axis=1)], axis=0)
    return top


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(norms > 1e-9 * norms.max(), norms, np.inf)
