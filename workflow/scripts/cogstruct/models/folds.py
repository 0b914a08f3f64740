"""Stratified folds that keep each group of maps on one side."""

import warnings
from typing import Any, Literal

import numpy as np

MIN_UNITS = 6  # with fewer people, flips of their signs cannot reach p = .05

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
    if groups is not None:
        n_folds = min(n_folds, len(set(groups)), np.unique_counts(bins).counts.max())
        return _dealt(bins, groups, n_folds, seed) + 1
    from sklearn.model_selection import StratifiedKFold  # slow to import, and seldom needed

    folds, splitter = (
        np.zeros(len(outcome), int),
        StratifiedKFold(n_folds, shuffle=True, random_state=seed),
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on rare classes
        for fold, (_, held_out) in enumerate(splitter.split(bins, bins), 1):
            folds[held_out] = fold
    return folds


def _dealt(bins: np.ndarray, groups: np.ndarray, n_folds: int, seed: Any) -> np.ndarray:
    """Each group, the most lopsided first, joins the fold where it leaves the bins most even.

    These are the folds of scikit-learn's ``StratifiedGroupKFold``, in a fraction of its time.
    """
    people, kinds = (np.unique_inverse(each).inverse_indices for each in (groups, bins))
    counts = np.zeros((people.max() + 1, kinds.max() + 1))
    np.add.at(counts, (people, kinds), 1)
    rng = seed if isinstance(seed, np.random.RandomState) else np.random.RandomState(seed)
    order, totals = rng.permutation(len(counts)), counts.sum(axis=0)
    held, folds = np.zeros((n_folds, len(totals))), np.empty(len(counts), int)
    for group in order[np.argsort(-counts[order].std(axis=1), kind="stable")]:
        tried = held + np.eye(n_folds)[..., None] * counts[group]
        spreads, sizes = (tried / totals).std(axis=1).mean(axis=1).tolist(), held.sum(axis=1)
        best = 0
        for fold, spread in enumerate(spreads):
            gap, rounding = spread - spreads[best], 1e-8 + 1e-5 * spreads[best]
            best = fold if gap < 0 or (gap <= rounding and sizes[fold] < sizes[best]) else best
        held, folds[group] = tried[best], best
    return folds[people]


def as_splits(folds: np.ndarray) -> Splits:
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def inner_splits(
    outcome: np.ndarray, kind: Kind, groups: np.ndarray, n_folds: int, seed: int
) -> Splits:
    return as_splits(assign_folds(outcome, kind, groups, n_folds, seed))


def blind_splits(groups: np.ndarray, n_folds: int, seed: int) -> Splits:
    """Folds that ignore the outcome, and so treat true and permuted outcomes alike."""
    names = np.random.RandomState(seed).permutation(np.unique(groups))
    parts = (np.isin(groups, part) for part in np.array_split(names, min(n_folds, len(names))))
    return [(np.flatnonzero(~part), np.flatnonzero(part)) for part in parts]


def halvings(
    outcome: np.ndarray, kind: Kind, groups: np.ndarray, n_times: int, seed: int
) -> Splits:
    """Pairs of sets of maps that share no person."""
    seeds = np.random.default_rng(seed).integers(2**31, size=n_times)
    return [inner_splits(outcome, kind, groups, 2, int(each))[0] for each in seeds]
