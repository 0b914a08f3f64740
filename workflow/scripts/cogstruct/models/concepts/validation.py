"""Loadings of maps that the topics were not made from.

A training map lies too near its own class's mean, so its loadings would flatter every setting and
every probability. Here each map is read by topics and noise from other people.
"""

import numpy as np

from cogstruct.models.classes import class_means
from cogstruct.models.concepts.noise import Classes
from cogstruct.models.concepts.predictor import logits, non_negative
from cogstruct.models.concepts.readout import class_weights
from cogstruct.models.concepts.shaping import Shaper, Strengths
from cogstruct.models.folds import Splits
from cogstruct.models.temperature import fit_temperature

ENOUGH_MAPS = 1500  # once this many are held out, further folds add only time


class CrossFit:
    def __init__(self, values: np.ndarray, codes: np.ndarray, splits: Splits, seed: int) -> None:
        self.n_classes = codes.max() + 1
        means, counts = class_means(values, codes), np.bincount(codes)
        self.parts = []
        held_out: list[np.ndarray] = []
        for train, test in splits:
            so_far = codes[np.concatenate(held_out)] if held_out else codes[:0]
            if len(so_far) >= ENOUGH_MAPS and len(set(so_far)) == len(counts):
                break
            classes = Classes(values[train], codes[train], self.n_classes, seed)
            absent = ~np.isin(np.arange(self.n_classes), codes[train])
            classes.means[absent] = means[absent]
            self.parts.append((classes, values[test]))
            held_out.append(test)
        self.rows = np.concatenate(held_out)
        self.codes = codes[self.rows]
        self.folds = np.repeat(np.arange(len(held_out)), [len(rows) for rows in held_out])

    def full_rank(self, ridge: float) -> tuple[float, float]:
        """With a topic per class: the temperature, which is the noise's variance, and the loss."""
        parts = []
        for classes, values in self.parts:
            whitened = classes.whiten(classes.means, ridge)
            parts.append(values @ whitened.T - np.vecdot(whitened, classes.means) / 2)
        return self._calibrate(np.vstack(parts))

    def loadings(
        self, mixing: np.ndarray, ridge: float, shaper: Shaper, strengths: Strengths
    ) -> np.ndarray:
        return np.vstack(
            [
                non_negative(
                    values, *classes.projection(shaper(mixing @ classes.means, strengths), ridge)
                )
                for classes, values in self.parts
            ]
        )

    def calibration(self, loadings: np.ndarray) -> tuple[float, float]:
        """The temperature and loss of the classifier on ``loadings``, itself cross-validated."""
        folds = self.folds if self.folds.any() else np.arange(len(self.folds)) % 2
        held_out = np.empty((len(loadings), self.n_classes))
        for fold in np.unique(folds):
            weights = class_weights(
                loadings[folds != fold], self.codes[folds != fold], self.n_classes
            )
            held_out[folds == fold] = logits(loadings[folds == fold], weights)
        return self._calibrate(held_out)

    def _calibrate(self, held_out: np.ndarray) -> tuple[float, float]:
        return fit_temperature(held_out.astype(float), np.eye(self.n_classes)[self.codes])
