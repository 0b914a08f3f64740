"""An SVM on the proportions of a topic model that saw no labels."""

import numpy as np

from cogstruct.models.linear.svm import SVM
from cogstruct.models.scaling import Scaler, shares
from cogstruct.models.topics.base import TopicModel
from cogstruct.models.topics.predictor import TopicClassifier, Words
from cogstruct.models.training import Candidates, Fit, Training


def with_svm(training: Training, model: TopicModel, words: Words | None = None) -> Candidates:
    """One for each C. It sees logarithms, where the lesser topics of a map count too."""
    topics, maps = model.on_values(words)
    logs = np.log(shares(topics.alpha + topics.tokens(training.values)))
    scaler = Scaler(logs, "voxels")
    svm = SVM(scaler(logs), training.outcome, training.seed)
    for settings in training.grid(C=training.c_grid):
        readout = svm.fit(settings["C"]).on_raw_values(scaler)
        predictor = TopicClassifier(topics, readout, on_logs=True)
        yield settings, Fit(predictor, {"topics": maps}, model.diagnostics())
