"""Permutation tests: do the maps predict the outcome at all, and which voxels vary with it?"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cogstruct.models.scaling import Scaler
from cogstruct.stats.effects import BETWEEN, Effect

RIDGE = 1.0  # fixed in advance, on maps scaled to a mean squared norm of 1
ALPHA = 0.05

Fold = tuple[np.ndarray, np.ndarray, np.ndarray]  # training cases, test cases, and all values


def decoding_test(
    folds: Iterable[Fold], effect: Effect, orders: np.ndarray, scaling: str
) -> dict[str, Any]:
    """Refit ridge under each permutation."""
    scaled = (
        (train, test, Scaler(values[train], scaling)(values)) for train, test, values in folds
    )
    if effect.outcome.shape[1] == 1:
        metric, scores = "correlation", _correlations(scaled, effect, orders)
    else:
        metric, scores = "balanced_accuracy", _balanced_accuracies(scaled, effect, orders)
    return {
        "metric": metric,
        "value": scores[0],
        "null_mean": scores[1:].mean(),
        "null_95": np.quantile(scores[1:], 0.95),
        "p_value": np.mean(scores >= scores[0] - 1e-9),
        "n_permutations": len(orders) - 1,
    }


def voxel_test(
    cases: np.ndarray, effect: Effect, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each voxel's correlation with the target or with each class, and its p-value.

    p-values come from the largest correlation in each permutation, so they control the family-wise
    error over all voxels, classes and both signs.
    """
    values = _unit_columns(cases - cases.mean(axis=0))
    targets = _unit_columns(effect.varying()).astype(values.dtype)
    observed = targets.T @ values
    largest = np.sort([np.abs(targets[order].T @ values).max() for order in orders])
    return observed, 1 - np.searchsorted(largest, np.abs(observed) - 1e-6) / len(orders)


def _correlations(folds: Iterable[Fold], effect: Effect, orders: np.ndarray) -> np.ndarray:
    """Not R², which a penalty fixed in advance can push below zero despite a real effect."""
    truth = effect.varying()[orders.T, 0]
    predicted = np.zeros_like(truth)
    for train, test, values in folds:
        predicted[test] = _hat_matrix(values, train, test) @ (truth[train] - truth[train].mean(0))
    return np.sum(_unit_columns(truth) * _unit_columns(predicted - predicted.mean(0)), axis=0)


def _balanced_accuracies(folds: Iterable[Fold], effect: Effect, orders: np.ndarray) -> np.ndarray:
    """Each case takes the class whose mean is nearest in ridge's metric, whatever its size."""
    between = effect.name == BETWEEN
    # Classes that always come together, as a patient's visits do, are one class between people.
    members = np.unique(effect.outcome, axis=1) if between else effect.outcome
    members = members[:, members.any(axis=0)].astype(np.float32)
    hits = np.zeros((len(orders), members.shape[1]))
    # Within a person, only that person's classes are in question.
    possible = (effect.outcome != effect.varying())[:, effect.outcome.any(axis=0)]
    for train, test, values in folds:
        hat = _hat_matrix(values, train, test)
        left_out = _left_out_matrix(values, train) if between else None
        for order, row in zip(orders, hits, strict=True):
            known = members[order[train]]
            weights = known / np.maximum(known.sum(axis=0), 1e-9)
            scores = hat @ weights
            if left_out is not None:
                scores -= np.sum(weights * (left_out @ weights), axis=0) / 2
            else:
                scores[~possible[test]] = -np.inf
            guess = scores.argmax(axis=1)
            row += np.bincount(guess, members[order[test], guess], len(row))
    return (hits / members.sum(axis=0)).mean(axis=1)


def _hat_matrix(values: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """What turns training targets into ridge's predictions, by the smaller of its two forms."""
    known, new = values[train].astype(float), values[test].astype(float)
    if len(train) <= values.shape[1]:
        hat = np.linalg.solve(known @ known.T + RIDGE * np.eye(len(train)), known @ new.T).T
    else:
        hat = np.linalg.solve(known.T @ known + RIDGE * np.eye(values.shape[1]), new.T).T @ known.T
    return hat.astype(np.float32)


def _left_out_matrix(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Likewise for each training case, from the others alone."""
    hat = _hat_matrix(values, train, train)
    own = hat.diagonal().copy()
    np.fill_diagonal(hat, 0)
    return hat / (1 - own[:, None])


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(norms > 1e-9 * norms.max(), norms, np.inf)
