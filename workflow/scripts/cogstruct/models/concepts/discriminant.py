"""The noise model that best tells classes apart, and the classifiers that it gives."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogstruct.models.calibration import trust_in
from cogstruct.models.concepts.crossfit import CrossFit, Learned, at_norm
from cogstruct.models.concepts.noise import Scaling
from cogstruct.models.concepts.readout import blend, class_weights
from cogstruct.models.training import Training
from cogstruct.spaces.geometry import Mask

LUCK = 4.0  # as a squared z: more than a baseline's, since several weights are fitted too
RIDGES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)

Denoise = Callable[[np.ndarray], np.ndarray]


class Setting(NamedTuple):
    loss: float
    ridge: float
    norm: float | None
    mask: Mask
    cross: CrossFit
    logits: np.ndarray


class Discriminant:
    """Left-out people choose how far the noise covariance is shrunk, whether maps are sharpened,
    and whether topics are read from maps as they are or at one ``norm``.
    """

    def __init__(
        self, training: Training, codes: np.ndarray, norm: float, mask: Mask, seed: int
    ) -> None:
        def tried(norm: float | None, mask: Mask) -> Setting:
            cross = CrossFit(training, codes, norm, mask, seed)
            logits, rarities = cross.voxel_logits(RIDGES), cross.rarities()
            losses = [blend([each, rarities], cross.codes).loss for each in logits]
            best = np.argmin(losses)
            return Setting(losses[best], RIDGES[best], norm, mask, cross, logits[best])

        def learned(setting: Setting) -> Learned:
            values = at_norm(training.values, setting.norm)
            return Learned.of(values, codes, codes.max() + 1, setting.mask, seed)

        best, other = sorted([tried(norm, mask), tried(None, mask)], key=lambda one: one.loss)
        # A map's size and its shape tell different things, so the remainder reads it both ways.
        self._other_logits = other.logits
        scaling, classes, _ = learned(other)
        self._other = on_maps(classes.discriminants(other.ridge), scaling)
        del other, classes
        if mask is not None:
            best = min(best, tried(best.norm, None), key=lambda one: one.loss)
        _, self.ridge, self.norm, _, self.cross, self._logits = best
        self.values, self._learned = at_norm(training.values, self.norm), learned(best)
        self.scaling, self.classes, _ = self._learned
        self._length, self._training = norm, training

    def values_of(self, rows: np.ndarray) -> np.ndarray:
        """Some of ``values``, adjusted as if there were no others."""
        if not self._training.readjust or len(rows) == len(self.values):
            return self.values[rows]
        return at_norm(self._training.subset(rows).values, self.norm)

    def classifiers(
        self, mixing: np.ndarray, denoise: Denoise | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Filters for the loadings on ``mixing``'s topics, the classes' weights on those loadings,
        and their two sets of weights on the whole map: as it is, and at unit length.
        """
        cross, classes = self.cross, self.classes
        filters, nearest, loadings, logits = self._read_topics(mixing, denoise)
        learned = class_weights(loadings, cross.codes, cross.n_classes)

        def blended(*more: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            parts = [*logits, cross.rarities(), *more]
            weights, biases, _ = blend(parts, cross.codes)
            scores = np.tensordot(weights, parts, 1)
            members = cross.codes[:, None] == np.arange(cross.n_classes)
            trust = trust_in(scores, members, self._training.groups[cross.rows], LUCK)
            weights, biases = trust * weights, trust * biases
            total = weights[0] * nearest + weights[1] * learned
            total[:, -1] += weights[2] / classes.counts + biases
            return total, weights[3:]

        shared, weights = blended(self._logits, self._other_logits)
        own = np.c_[shared[:, :-1] @ filters, shared[:, -1]]
        own += weights[0] * classes.discriminants(self.ridge)
        both = [on_maps(own, self.scaling), weights[1] * self._other]
        whole = np.array(both[::-1] if self.norm else both)
        whole[1, :, :-1] *= self._length
        return self.scaling.on_maps(filters), blended()[0], whole

    def _read_topics(
        self, mixing: np.ndarray, denoise: Denoise | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
        """Through the denoised topics or the raw ones, as left-out people are better read."""

        def raw(learned: Learned) -> np.ndarray:
            return mixing @ learned.classes.means

        def denoised(learned: Learned) -> np.ndarray:
            assert denoise
            return learned.scaling(denoise(mixing @ learned.means))

        ways = [raw, denoised] if denoise else [raw]
        found = [self.cross.topic_logits(way, self.ridge) for way in ways]
        best = np.argmin([blend(logits, self.cross.codes).loss for _, logits in found])
        topics = ways[best](self._learned)
        return *self.classes.projection(topics, self.ridge), *found[best]


def on_maps(weights: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Of weights that end in intercepts."""
    return np.c_[scaling.on_maps(weights[:, :-1]), weights[:, -1]]
