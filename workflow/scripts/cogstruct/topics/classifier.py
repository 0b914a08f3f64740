"""Chain words, topics and a classifier into one model of map values."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from cogstruct.linear.decoder import Scaler
from cogstruct.linear.svm import LinearSVM, gram_matrix
from cogstruct.training import Candidates, Training


class TopicClassifier(BaseEstimator):
    """Fitted steps: a ``Discretizer`` or None, a topic model, and an SVM if it needs one."""

    def __init__(self, words: Any, topics: Any, svm: LinearSVM | None = None) -> None:
        self.words = words
        self.topics = topics
        self.svm = svm

    @property
    def classes_(self) -> np.ndarray:
        return (self.svm or self.topics).classes_

    def _documents(self, values: np.ndarray) -> np.ndarray:
        return self.words.transform(values) if self.words else values

    def transform(self, values: np.ndarray) -> np.ndarray:
        return self.topics.transform(self._documents(values))

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        if self.svm:
            return self.svm.decision_function(np.log(self.transform(values)))
        return self.topics.class_scores(self._documents(values))

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.classes_[self.decision_function(values).argmax(axis=1)]

    def topic_maps(self) -> np.ndarray:
        """The map expected from each topic alone, topics × voxels."""
        if not self.words:
            return self.topics.components_
        mean_length = self.topics.training_tokens_.sum(axis=1).mean()
        return self.words.signed_maps(mean_length * self.topics.components_)

    def diagnostics(self) -> dict[str, Any]:
        return self.topics.diagnostics()


def with_svm(training: Training, words: Any, topics: Any, proportions: np.ndarray) -> Candidates:
    """An SVM for each C, on the training maps' proportions in an unsupervised model.

    It sees their logarithms, where the lesser topics of a map count too.
    """
    scaler = Scaler(np.log(proportions), "voxels")
    features = scaler(np.log(proportions))
    gram = gram_matrix(features)
    for settings in training.grid(C=training.c_grid):
        svm = LinearSVM(settings["C"]).fit(features, training.outcome, gram)
        yield settings, TopicClassifier(words, topics, svm.on_raw_values(scaler))
