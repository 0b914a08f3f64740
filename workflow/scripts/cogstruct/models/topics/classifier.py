"""An SVM on the proportions of a topic model that saw no labels."""

from typing import Any

import numpy as np

from cogstruct.models.linear.svm import SVM
from cogstruct.models.scaling import Scaler, shares
from cogstruct.models.topics.base import TopicModel
from cogstruct.models.topics.predictor import GaussianTopics, TopicClassifier, Words, WordTopics
from cogstruct.models.training import Candidates, Fit, Training


class Remembering:
    """Topics for validation, which shows the same maps to the classifier of each C."""

    def __init__(self, topics: WordTopics | GaussianTopics) -> None:
        self.topics, self.alpha, self._values = topics, topics.alpha, np.empty(0)

    def tokens(self, values: np.ndarray) -> np.ndarray:
        if not np.array_equal(values, self._values):
            self._values, self._tokens = values.copy(), self.topics.tokens(values)
        return self._tokens


def with_svm(training: Training, model: TopicModel, words: Words | None = None) -> Candidates:
    """One for each C. It sees logarithms, where the lesser topics of a map count too."""
    topics, maps = model.on_values(words)
    logs = np.log(shares(topics.alpha + topics.tokens(training.values)))
    scaler = Scaler(logs, "voxels")
    svm = SVM(scaler(logs), training.outcome, training.seed)
    read: Any = topics if training.chosen else Remembering(topics)
    for settings in training.grid(C=training.c_grid):
        readout = svm.fit(settings["C"]).on_raw_values(scaler)
        predictor = TopicClassifier(read, readout, on_logs=True)
        yield settings, Fit(predictor, {"topics": maps}, model.diagnostics())
