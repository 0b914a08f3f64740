"""Logits of maps that the classifier was not made from.

A training map lies too near its own class's mean, and would flatter every setting and every
probability. Here each map is read by means and noise from other people.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cogstruct.models.concepts.noise import Classes
from cogstruct.models.concepts.predictor import linear
from cogstruct.models.concepts.readout import class_weights
from cogstruct.models.folds import Splits

ENOUGH_MAPS = 1500  # once this many are held out, further folds add only time


class CrossFit:
    """``folds`` has the known and the left-out maps of each of the ``splits``."""

    def __init__(
        self,
        folds: Iterable[tuple[np.ndarray, np.ndarray]],
        codes: np.ndarray,
        splits: Splits,
        seed: int,
    ) -> None:
        self.n_classes = codes.max() + 1
        self.parts, self.training_rows = [], []
        held_out: list[np.ndarray] = []
        for (train, test), (known, new) in zip(splits, folds, strict=True):
            so_far = codes[np.concatenate(held_out)] if held_out else codes[:0]
            if len(so_far) >= ENOUGH_MAPS and len(set(so_far)) == self.n_classes:
                break
            classes = Classes(known, codes[train], self.n_classes, seed)
            absent = ~np.isin(np.arange(self.n_classes), codes[train])
            classes.means[absent] = classes.means[~absent].mean(axis=0)
            self.parts.append((classes, new))
            self.training_rows.append(train)
            held_out.append(test)
        self.rows = np.concatenate(held_out)
        self.codes = codes[self.rows]
        self.folds = np.repeat(np.arange(len(held_out)), [len(rows) for rows in held_out])

    def read(self, weights: Callable[[Classes], np.ndarray]) -> np.ndarray:
        """Each map under the weights and intercepts that other people's maps give."""
        return np.vstack([linear(values, weights(classes)) for classes, values in self.parts])

    def voxel_logits(self, ridges: Sequence[float]) -> np.ndarray:
        """Ridges × maps × classes: ``Classes.discriminants``, with one pass over the voxels."""
        found = []
        for classes, values in self.parts:
            both, n = np.vstack([classes.means, values]), self.n_classes
            plain, along = both @ classes.means.T, classes.along_axes(both)
            overlaps = ((plain - along * classes.share(r) @ along[:n].T) / r for r in ridges)
            found.append([each[n:] - each.diagonal() / 2 for each in overlaps])
        return np.concatenate(found, axis=1)

    def rarities(self) -> np.ndarray:
        """The mean of a small class is noisy, and so looks farther from every new map."""
        return np.vstack([np.tile(1 / each.counts, (len(maps), 1)) for each, maps in self.parts])

    def topic_logits(
        self, topics: Callable[[Classes, np.ndarray], np.ndarray], ridge: float
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Loadings, and their logits by the noise's own metric and by their own covariance.

        ``topics`` takes a fold's classes and its training rows.
        """
        found = []
        for (classes, values), rows in zip(self.parts, self.training_rows, strict=True):
            filters, discriminants = classes.projection(topics(classes, rows), ridge)
            found.append((loadings := values @ filters.T, linear(loadings, discriminants)))
        loadings, nearest = map(np.vstack, zip(*found, strict=True))
        folds = self.folds if self.folds.any() else np.arange(len(self.folds)) % 2
        learned = np.empty_like(nearest)
        for fold in np.unique(folds):
            others = folds != fold
            weights = class_weights(loadings[others], self.codes[others], self.n_classes)
            learned[~others] = linear(loadings[~others], weights)
        return loadings, [nearest, learned]
