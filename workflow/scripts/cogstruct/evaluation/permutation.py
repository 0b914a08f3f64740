"""Permutation tests: do the maps predict the outcome at all, and which voxels vary with it?"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cogstruct.folds import is_label
from cogstruct.linear.decoder import Scaler

RIDGE = 1.0  # fixed in advance, on maps scaled to a mean squared norm of 1
ALPHA = 0.05


def permuted_orders(outcome: np.ndarray, subjects: np.ndarray, n: int, seed: int) -> np.ndarray:
    """(1 + n) × maps indices into ``outcome``; the first row is the outcome as observed.

    Outcomes that vary within a subject are shuffled within that subject. Subjects with one outcome
    swap it, whole, with each other.
    """
    rng = np.random.default_rng(seed)
    _, first, subject = np.unique(subjects, return_index=True, return_inverse=True)
    steady = ~_varies_within(outcome, subject)
    grouped, donors = np.argsort(subject, kind="stable"), np.arange(len(first))
    orders = np.tile(np.arange(len(outcome)), (1 + n, 1))
    for order in orders[1:]:
        order[grouped] = np.lexsort((rng.random(len(outcome)), subject))
        donors[steady] = rng.permutation(np.flatnonzero(steady))
        order[steady[subject]] = first[donors[subject]][steady[subject]]
    return orders


def decoding_test(
    folds: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
    outcome: np.ndarray,
    orders: np.ndarray,
    scaling: str,
) -> dict[str, Any]:
    """Refit ridge under each permutation. A fold is (training rows, test rows, all values)."""
    targets = _targets(outcome)
    predicted = np.zeros(orders.shape)
    for train, test, values in folds:
        hat = _hat_matrix(Scaler(values[train], scaling)(values), train, test)
        for order, row in zip(orders, predicted, strict=True):
            known = targets[order[train]]
            # Leaving the class frequencies out suits balanced accuracy.
            fitted = hat @ (known - known.mean(axis=0))
            row[test] = fitted.argmax(axis=1) if is_label(outcome) else fitted[:, 0] + known.mean()
    if is_label(outcome):
        codes = targets.argmax(axis=1)[orders]
        recalls = [
            ((predicted == c) & (codes == c)).sum(1) / (codes == c).sum(1) for c in np.unique(codes)
        ]
        metric, scores = "balanced_accuracy", np.mean(recalls, axis=0)
    else:
        truth = targets[orders, 0]
        metric, scores = "r2", 1 - ((predicted - truth) ** 2).mean(axis=1) / truth.var(axis=1)
    return {
        "metric": metric,
        "value": scores[0],
        "null_mean": scores[1:].mean(),
        "null_95": np.quantile(scores[1:], 0.95),
        "p_value": np.mean(scores >= scores[0] - 1e-9),
        "n_permutations": len(orders) - 1,
    }


def voxel_test(
    values: np.ndarray, outcome: np.ndarray, subjects: np.ndarray, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each voxel's correlation with the target or with each class, and its p-value.

    p-values come from the largest correlation in each permutation, so they control the family-wise
    error over all voxels, classes and both signs.
    """
    subject = np.unique_inverse(subjects).inverse_indices
    # Maps are compared within the sets that permutations mix.
    sets = np.where(_varies_within(outcome, subject)[subject], subject, -1)
    values, targets = _unit_columns(_centred_within(values, sets)), _targets(outcome)

    def correlations(order: np.ndarray) -> np.ndarray:
        return _unit_columns(targets[order] - targets[order].mean(axis=0)).T @ values

    observed = correlations(orders[0])
    largest = np.sort([np.abs(correlations(order)).max() for order in orders])
    return observed, 1 - np.searchsorted(largest, np.abs(observed) - 1e-6) / len(orders)


def _varies_within(outcome: np.ndarray, subject: np.ndarray) -> np.ndarray:
    first = np.unique(subject, return_index=True)[1]
    return np.bincount(subject, outcome != outcome[first][subject]) > 0


def _targets(outcome: np.ndarray) -> np.ndarray:
    if is_label(outcome):
        return (outcome[:, None] == np.unique(outcome)).astype(np.float32)
    return ((outcome - outcome.mean()) / outcome.std())[:, None].astype(np.float32)


def _hat_matrix(values: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """What turns training targets into ridge's predictions, by the smaller of its two forms."""
    known, new = values[train].astype(float), values[test].astype(float)
    if len(train) <= values.shape[1]:
        hat = np.linalg.solve(known @ known.T + RIDGE * np.eye(len(train)), known @ new.T).T
    else:
        hat = np.linalg.solve(known.T @ known + RIDGE * np.eye(values.shape[1]), new.T).T @ known.T
    return hat.astype(np.float32)


def _centred_within(values: np.ndarray, sets: np.ndarray) -> np.ndarray:
    values = values.copy()
    for member in np.unique(sets):
        values[sets == member] -= values[sets == member].mean(axis=0)
    return values


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(norms > 0, norms, 1)
