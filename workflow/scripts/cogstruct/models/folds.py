"""Stratified folds that keep each group of maps on one side."""

import warnings
from typing import Literal

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

Kind = Literal["label", "target"]
Splits = list[tuple[np.ndarray, np.ndarray]]


def strata(outcome: np.ndarray, kind: Kind, n_bins: int = 3) -> np.ndarray:
    """The classes, or equal bins of a target: by default low, middle and high."""
    if kind == "label":
        return outcome
    return np.argsort(np.argsort(outcome, kind="stable")) * n_bins // len(outcome)


def assign_folds(
    outcome: np.ndarray, kind: Kind, groups: np.ndarray | None, n_folds: int, seed: int
) -> np.ndarray:
    """Each map's fold, from 1. With no ``groups``, people fall on both sides."""
    bins = strata(outcome, kind, int(np.clip(len(outcome) // (2 * n_folds), 1, 10)))
    if groups is None:
        splits = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(bins, bins)
    else:
        n_folds = min(n_folds, len(set(groups)), np.unique_counts(bins).counts.max())
        splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
        splits = splitter.split(bins, bins, groups)
    folds = np.zeros(len(outcome), int)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on rare classes
        for fold, (_, held_out) in enumerate(splits, 1):
            folds[held_out] = fold
    return folds


def as_splits(folds: np.ndarray) -> Splits:
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def inner_splits(
    outcome: np.ndarray, kind: Kind, groups: np.ndarray, n_folds: int, seed: int
) -> Splits:
    return as_splits(assign_folds(outcome, kind, groups, n_folds, seed))


def blind_splits(groups: np.ndarray, n_folds: int, seed: int) -> Splits:
    """Folds that ignore the outcome, and so treat true and permuted outcomes alike."""
    splitter = GroupKFold(min(n_folds, len(set(groups))), shuffle=True, random_state=seed)
    return list(splitter.split(groups, groups=groups))


def halvings(
    outcome: np.ndarray, kind: Kind, groups: np.ndarray, n_times: int, seed: int
) -> Splits:
    """Pairs of sets of maps that share no person."""
    seeds = np.random.default_rng(seed).integers(2**31, size=n_times)
    return [inner_splits(outcome, kind, groups, 2, int(each))[0] for each in seeds]
