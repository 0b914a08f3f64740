"""The permutation test of whether the maps predict the outcome at all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.models.folds import blind_splits
from cogstruct.models.residuals import basis
from cogstruct.models.scaling import Scaler
from cogstruct.stats.effects import BETWEEN, Effect, random_signs

RIDGE = 1.0  # fixed in advance, on maps scaled to a mean squared norm of 1
ALPHA = 0.05
N_FOLDS = 5
FEW_CASES, TRIED = 60, 2000  # with so few, so many permutations are searched for repeats

Hat = tuple[np.ndarray, np.ndarray, np.ndarray]  # training cases, test cases, and test × training


def decoding_test(
    values: np.ndarray, effect: Effect, n: int, seed: int, scaling: str
) -> dict[str, Any]:
    """Refit ridge under ``n`` permutations, and ``n`` flips of signs. The larger p-value counts.

    Permutations alone would take people whose mean maps differ in noise, as those with more maps
    do, for an effect. Flips alone would be misled by skew.
    """
    cases, hats = effect.cases(values), []
    wholes = effect.families if effect.runs is None else effect.runs
    for train, test in blind_splits(wholes, N_FOLDS, seed):
        if not len(train):
            continue
        own = _adjusted(cases, train, effect) if effect.is_conditional else cases
        hats.append((train, test, _hat_matrix(Scaler(own[train], scaling)(own), train, test)))
    contrasts, orders = basis(effect.varying()).T, effect.orders(n, seed)
    units, permuted, flipped = _units(effect), 0.0, 0.0
    for k, contrast in enumerate(contrasts):
        # Within a person each contrast has its own sign, so that a few people allow many flips.
        signs = random_signs(n, units.max() + 1, [seed, 0 if effect.name == BETWEEN else k])
        permuted += _products(hats, effect, contrast[orders].T)
        flipped += _products(hats, effect, (contrast * signs[:, units]).T)
    scores, others = (_correlations(sums + np.zeros((3, n + 1))) for sums in (permuted, flipped))
    return {
        "metric": "partial_correlation" if effect.is_conditional else "correlation",
        "value": scores[0],
        "null_mean": scores[1:].mean(),
        "null_95": max(np.quantile(each[1:], 0.95) for each in (scores, others)),
        "p_value": max(np.mean(each >= each[0] - 1e-6) for each in (scores, others)),
        "n_permutations": n,
    }


def has_signal(tests: pd.DataFrame) -> bool:
    """Whether any row of permutation.tsv finds an effect."""
    return bool(tests["p_value"].min() <= ALPHA)


def least_p_value(effect: Effect) -> float:
    """What even a perfect decoder would get, since some shuffles leave the classes as they were."""
    contrasts = basis(effect.varying())
    if not (n_contrasts := contrasts.shape[1]):
        return 1.0
    n_signs = _units(effect).max() * (1 if effect.name == BETWEEN else n_contrasts)
    if len(contrasts) > FEW_CASES:
        return 0.5**n_signs
    overlaps = np.sum((contrasts.T @ contrasts[effect.orders(TRIED, 0)[1:]]) ** 2, axis=(1, 2))
    return max(0.5**n_signs, float(np.mean(overlaps > n_contrasts - 1e-6)))


def _units(effect: Effect) -> np.ndarray:
    """Where runs are left out, a pattern that is one person's own counts as an effect."""
    units = effect.units if effect.runs is None else np.arange(len(effect.units))
    return np.unique_inverse(units).inverse_indices


def _adjusted(values: np.ndarray, train: np.ndarray, effect: Effect) -> np.ndarray:
    """Less what the training cases show of the blocks and the confounds."""
    terms, values = effect.nuisance, values - values[train].mean(axis=0)
    if effect.name == BETWEEN:
        terms = np.c_[terms, effect.blocks[:, None] == np.unique(effect.blocks)]
    slopes = np.linalg.pinv(terms[train], rtol=1e-7).astype(values.dtype) @ values[train]
    return values - terms.astype(values.dtype) @ slopes


def _products(hats: Sequence[Hat], effect: Effect, outcomes: np.ndarray) -> np.ndarray:
    """Of each column of ``outcomes`` and its held-out predictions, beyond the confounds."""
    truth = effect.residual(outcomes)
    predicted = np.zeros_like(truth)
    for train, test, hat in hats:
        predicted[test] = hat @ (truth[train] - truth[train].mean(axis=0))
    predicted = effect.residual(predicted)
    return np.sum([truth * predicted, truth**2, predicted**2], axis=1)


def _correlations(sums: np.ndarray) -> np.ndarray:
    """Not R², which a penalty fixed in advance can push below zero despite a real effect."""
    return sums[0] / np.sqrt(sums[1] * sums[2] + 1e-18)


def _hat_matrix(values: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """What turns training targets into ridge's predictions, by the smaller of its two forms."""
    known, new = values[train].astype(float), values[test].astype(float)
    if len(train) <= values.shape[1]:
        hat = np.linalg.solve(known @ known.T + RIDGE * np.eye(len(train)), known @ new.T).T
    else:
        hat = np.linalg.solve(known.T @ known + RIDGE * np.eye(values.shape[1]), new.T).T @ known.T
    return hat.astype(np.float32)
