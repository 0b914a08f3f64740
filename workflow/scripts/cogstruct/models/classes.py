"""Sums over the maps of each class."""

import numpy as np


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
