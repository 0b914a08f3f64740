"""From map values to topic proportions, and from those to classes."""

import numpy as np

from cogstruct.archive import record
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.predictor import Predictor
from cogstruct.models.scaling import shares
from cogstruct.models.topics.gaussians import TEST_SWEEPS, assign, log_likelihoods, moments_of
from cogstruct.models.topics.inference import infer


@record("words")
class Words:
    """The positive word of every voxel, then the negative word of every voxel."""

    unit: np.ndarray  # signs × voxels; 0 where training had no value to set a level by
    n_levels: int
    baseline: float = 0.0

    def counts(self, values: np.ndarray) -> np.ndarray:
        signed_unit = np.where(self.unit > 0, self.unit, np.inf) * [[1], [-1]]
        counts = np.empty((len(values), *signed_unit.shape), np.float32)
        np.divide(values[:, None], signed_unit, out=counts)
        counts += 1e-4  # a value exactly on a level stays on it, whatever the rounding
        np.floor(counts, out=counts).clip(0, self.n_levels, out=counts)
        counts += self.baseline
        return counts.reshape(len(values), -1)

    def signed_maps(self, counts: np.ndarray) -> np.ndarray:
        """Positive less negative words, in the units of the maps."""
        positive, negative = np.split(counts - self.baseline, 2, axis=1)
        return positive * self.unit[0] - negative * self.unit[1]


@record("word topics")
class WordTopics:
    words: Words
    components: np.ndarray
    alpha: float

    def tokens(self, values: np.ndarray) -> np.ndarray:
        return infer(self.words.counts(values), self.components, self.alpha)


@record("gaussian topics")
class GaussianTopics:
    center: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    alpha: float

    def tokens(self, values: np.ndarray) -> np.ndarray:
        moments, n_voxels = moments_of(values, self.center, self.scale), values.shape[1]
        evidence = log_likelihoods(moments, self.means, self.variances)
        start = np.zeros_like(evidence)
        return n_voxels * assign(evidence, start, self.alpha, n_voxels, TEST_SWEEPS)


@record("topic classifier")
class TopicClassifier(Predictor):
    topics: WordTopics | GaussianTopics
    readout: Linear
    on_logs: bool  # it reads the logarithms of the proportions, and not the mean assignments

    @property
    def classes(self) -> np.ndarray | None:  # type: ignore[override]
        return self.readout.classes

    @property
    def topic_names(self) -> list[str]:  # type: ignore[override]
        return [f"topic {k + 1}" for k in range(self.readout.coef.shape[1])]

    def proportions(self, values: np.ndarray) -> np.ndarray:
        return shares(self.topics.alpha + self.topics.tokens(values))

    def scores(self, values: np.ndarray) -> np.ndarray:
        if self.on_logs:
            return self.readout.scores(np.log(self.proportions(values)))
        return self.readout.scores(shares(self.topics.tokens(values)))
