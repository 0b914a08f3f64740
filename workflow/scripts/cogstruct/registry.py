"""The models that the workflow can run. training.py says what a model's module provides."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

LABEL, TARGET = ("label",), ("target",)


class Model(NamedTuple):
    title: str
    module: str
    outcomes: tuple[str, ...]
    topics: bool = False
    baseline: bool = False
    from_lda: bool = False  # starts from the LDA fits that one job makes for all
    self_tuning: bool = False  # one candidate and no topic count: needs no inner validation
    calibrated: bool = False  # gives its own probabilities or predictive SD
    spatial: bool = False  # cannot run on a feature table
    uses_ontology: bool = False

    def load(self) -> ModuleType:
        return import_module(f"cogstruct.{self.module}")


MODELS = {
    "lda": Model("LDA + SVM", "topics.lda", LABEL, topics=True, from_lda=True),
    "dlda": Model("D-LDA", "topics.dlda", LABEL, topics=True, from_lda=True),
    "mmnb": Model("MMNB + SVM", "topics.mmnb", LABEL, topics=True),
    "dmmnb": Model("D-MMNB", "topics.dmmnb", LABEL, topics=True),
    "medlda": Model("MedLDA", "topics.medlda", LABEL, topics=True, from_lda=True),
    "concept": Model(
        "Concept model",
        "concepts.candidates",
        LABEL,
        topics=True,
        calibrated=True,
        uses_ontology=True,
    ),
    "bsl": Model(
        "BSL", "bsl.candidates", LABEL + TARGET, self_tuning=True, calibrated=True, spatial=True
    ),
    "svm": Model("Linear SVM", "linear.svm", LABEL, baseline=True),
    "logistic": Model("Logistic regression", "linear.logistic", LABEL, baseline=True),
    "shrinkage_lda": Model("Shrinkage LDA", "linear.shrinkage_lda", LABEL, baseline=True),
    "ridge": Model("Ridge", "linear.ridge", TARGET, baseline=True),
    "lasso": Model("Lasso", "linear.lasso", TARGET, baseline=True),
    "elastic_net": Model("Elastic net", "linear.elastic_net", TARGET, baseline=True),
}
