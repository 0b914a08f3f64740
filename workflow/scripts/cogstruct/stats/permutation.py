"""Permutation tests: do the maps predict the outcome at all, and which voxels vary with it?"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from cogstruct.models.scaling import Scaler
from cogstruct.spaces.volume.mask import column_blocks
from cogstruct.stats.effects import BETWEEN, Effect
from cogstruct.validation.adjustment.confounds import without

RIDGE = 1.0  # fixed in advance, on maps scaled to a mean squared norm of 1
ALPHA = 0.05
HELD = 2**25  # values of shuffled outcomes at a time

Fold = tuple[np.ndarray, np.ndarray, np.ndarray]  # training cases, test cases, and all values


def decoding_test(
    folds: Iterable[Fold], effect: Effect, orders: np.ndarray, scaling: str
) -> dict[str, Any]:
    """Refit ridge under each permutation."""
    if effect.is_conditional:
        folds = ((train, test, _adjusted(values, train, effect)) for train, test, values in folds)
    scaled = (
        (train, test, Scaler(values[train], scaling)(values)) for train, test, values in folds
    )
    if effect.is_conditional or effect.outcome.shape[1] == 1:
        metric = "partial_correlation" if effect.is_conditional else "correlation"
        scores = _correlations(scaled, effect, orders)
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
    blocks: Callable[[], Iterable[np.ndarray]], effect: Effect, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each voxel's correlation with the target or with each class, and its p-value.

    p-values come from the largest correlation in each permutation, so they control the family-wise
    error over all voxels, classes and both signs. ``blocks`` gives the maps, part by part.
    """
    targets = _unit_columns(effect.varying()).astype(np.float32)

    def voxels() -> Iterator[np.ndarray]:
        for values in blocks():
            yield _unit_columns(effect.residual(effect.cases(values))).astype(np.float32)

    observed, largest = np.hstack([targets.T @ values for values in voxels()]), []
    if targets.shape[1] == 2 and np.abs(targets.sum(axis=1)).max() < 1e-6:
        targets = targets[:, :1]  # the other class's correlation is this one's, turned
    # A block's cases sum to zero, so products can do without its first: half the work, for pairs.
    _, firsts, members = np.unique(effect.blocks, return_index=True, return_inverse=True)
    rest = np.delete(np.arange(len(members)), firsts)
    for batch in np.array_split(orders, 1 + len(orders) * targets.size // HELD):
        shuffled = np.vstack([_unit_columns(without(effect.nuisance, targets[o])).T for o in batch])
        shuffled = shuffled[:, rest] - shuffled[:, firsts[members[rest]]]
        top = np.zeros(len(shuffled))
        for values in (whole[rest] for whole in voxels()):
            for part in column_blocks((len(shuffled), values.shape[1])):
                found = shuffled @ values[:, part]
                top = np.max([top, found.max(axis=1), -found.min(axis=1)], axis=0)
        largest += list(top.reshape(len(batch), -1).max(axis=1))
    return observed, 1 - np.searchsorted(np.sort(largest), np.abs(observed) - 1e-5) / len(orders)


def _adjusted(values: np.ndarray, train: np.ndarray, effect: Effect) -> np.ndarray:
    """Less what the training cases show of the blocks and the confounds."""
    terms, values = effect.nuisance, values - values[train].mean(axis=0)
    if effect.name == BETWEEN:
        terms = np.c_[terms, effect.blocks[:, None] == np.unique(effect.blocks)]
    slopes = np.linalg.pinv(terms[train], rtol=1e-7).astype(values.dtype) @ values[train]
    return values - terms.astype(values.dtype) @ slopes


def _correlations(folds: Iterable[Fold], effect: Effect, orders: np.ndarray) -> np.ndarray:
    """Not R², which a penalty fixed in advance can push below zero despite a real effect.

    Classes count equally. What is shuffled is the part that the confounds leave of the outcome.
    """
    hats = [(train, test, _hat_matrix(values, train, test)) for train, test, values in folds]
    sums = np.zeros((3, len(orders)))
    for column in _unit_columns(effect.varying()).T:
        truth = without(effect.nuisance, column[orders.T])
        predicted = np.zeros_like(truth)
        for train, test, hat in hats:
            predicted[test] = hat @ (truth[train] - truth[train].mean(axis=0))
        predicted = effect.residual(predicted)
        sums += np.sum([truth * predicted, truth**2, predicted**2], axis=1)
    return sums[0] / np.sqrt(sums[1] * sums[2] + 1e-300)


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
