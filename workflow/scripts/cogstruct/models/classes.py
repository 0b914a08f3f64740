"""Sums over the maps of each class, or each person."""

import numpy as np
from scipy import sparse


def balance(labels: np.ndarray) -> np.ndarray:
    """A weight per map, 1 on average, under which every class counts equally."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return counts.mean() / counts[codes]


def class_means(
    values: np.ndarray, labels: np.ndarray, classes: np.ndarray | None = None
) -> np.ndarray:
    """Classes × columns. Of given ``classes``, one with no map gets zeros."""
    classes = np.unique(labels) if classes is None else classes
    members = (labels[:, None] == classes).T.astype(values.dtype)
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1) @ values


def person_means(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """``people`` count from 0. Sparse, since there may be as many as maps."""
    ones = np.ones(len(people), values.dtype)
    sums = sparse.csr_array((ones, (people, np.arange(len(people))))) @ values
    return sums / np.bincount(people).astype(values.dtype)[:, None]


def standard_error(terms: np.ndarray, groups: np.ndarray) -> float:
    """Of the mean of a term per map, from independent ``groups``; or from the maps of just one."""
    codes = np.unique_inverse(groups).inverse_indices
    totals = np.bincount(codes, terms - terms.mean()) if codes.any() else terms
    return float(np.sqrt(len(totals) * totals.var(ddof=1)) / len(terms)) if terms[1:].size else 0.0
