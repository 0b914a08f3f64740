"""Stratified folds that keep each subject on one side."""

import warnings

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

Splits = list[tuple[np.ndarray, np.ndarray]]


def is_label(outcome: np.ndarray) -> bool:
    return outcome.dtype.kind != "f"


def strata(outcome: np.ndarray, n_bins: int) -> np.ndarray:
    """The classes, or equal bins of a target."""
    if is_label(outcome):
        return outcome
    return np.argsort(np.argsort(outcome, kind="stable")) * n_bins // len(outcome)


def balance(labels: np.ndarray) -> np.ndarray:
    """A weight per map, 1 on average, under which every class counts equally."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return counts.mean() / counts[codes]


def assign_folds(
    outcome: np.ndarray, subjects: np.ndarray | None, n_folds: int, seed: int
) -> np.ndarray:
    """Each map's fold, from 1. With no ``subjects``, people fall on both sides, as in the paper."""
    bins = strata(outcome, int(np.clip(len(outcome) // (2 * n_folds), 1, 10)))
    if subjects is None:
        splits = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(bins, bins)
    else:
        n_folds = min(n_folds, len(set(subjects)), np.unique_counts(bins).counts.max())
        splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
        splits = splitter.split(bins, bins, subjects)
    folds = np.zeros(len(outcome), int)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on rare classes
        for fold, (_, held_out) in enumerate(splits, 1):
            folds[held_out] = fold
    return folds


def as_splits(folds: np.ndarray) -> Splits:
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def inner_splits(outcome: np.ndarray, subjects: np.ndarray, n_folds: int, seed: int) -> Splits:
    return as_splits(assign_folds(outcome, subjects, n_folds, seed))


def blind_splits(subjects: np.ndarray, n_folds: int, seed: int) -> Splits:
    """Folds that ignore the outcome, and so treat true and permuted outcomes alike."""
    splitter = GroupKFold(min(n_folds, len(set(subjects))), shuffle=True, random_state=seed)
    return list(splitter.split(subjects, groups=subjects))
