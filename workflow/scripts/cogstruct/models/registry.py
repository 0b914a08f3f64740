"""The models that can be asked for by name. training.py says what a model's module provides."""

from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType, ModuleType
from typing import Any, NamedTuple

LABEL, TARGET = ("label",), ("target",)
NONE: Mapping[str, Any] = MappingProxyType({})


class Model(NamedTuple):
    title: str
    module: str  # within cogstruct.models
    outcomes: tuple[str, ...]
    method: str = ""  # for the methods paragraph, where the title does not say enough
    prose: str = ""  # likewise, for the middle of a sentence
    parts: Mapping[str, bool] = NONE  # its section of the config, with the defaults
    baseline: bool = False
    sweep: Mapping[str, Any] | None = None  # its options where it chooses the voxel size
    topics: bool = False
    own_counts: bool = False  # its module has ``topic_counts``
    starts: str = ""  # the module whose ``shared_starts`` one job runs for all that name it
    self_tuning: bool = False  # one candidate and no topic count: needs no inner validation
    calibrated: bool = False  # gives its own probabilities or predictive SD
    regions: bool = False  # finds clusters, and so needs a lattice, and time cubic in the maps
    uses_ontology: bool = False

    @property
    def modules(self) -> list[str]:
        return [f"cogstruct.models.{name}" for name in (self.module, self.starts) if name]

    def load(self) -> ModuleType:
        return import_module(self.modules[0])

    def load_starts(self) -> ModuleType:
        return import_module(self.modules[1])


MODELS = {
    "lda": Model(
        "LDA + SVM",
        "topics.lda",
        LABEL,
        "latent Dirichlet allocation (Blei et al., 2003) with a linear SVM",
        topics=True,
        starts="topics.lda",
    ),
    "dlda": Model(
        "D-LDA",
        "topics.dlda",
        LABEL,
        "discriminative LDA (Shan and Banerjee, 2011)",
        topics=True,
        starts="topics.lda",
    ),
    "mmnb": Model(
        "MMNB + SVM",
        "topics.mmnb",
        LABEL,
        "fast mixed-membership naive Bayes (Shan and Banerjee, 2011) with a linear SVM",
        topics=True,
    ),
    "dmmnb": Model(
        "D-MMNB",
        "topics.dmmnb",
        LABEL,
        "fast discriminative mixed-membership naive Bayes (Shan and Banerjee, 2011)",
        topics=True,
    ),
    "medlda": Model(
        "MedLDA",
        "topics.medlda",
        LABEL,
        "MedLDA (Zhu et al., 2009)",
        topics=True,
        starts="topics.lda",
    ),
    "concept": Model(
        "Concept model",
        "concepts.candidates",
        LABEL,
        "a supervised model of each map as a non-negative mixture of signed topic maps",
        prose="the concept model",
        parts={
            "smoothness": True,
            "sparsity": True,
            "symmetry": False,
            "named_topics": True,
            "concept_target": True,
        },
        topics=True,
        own_counts=True,
        calibrated=True,
        uses_ontology=True,
    ),
    "bsl": Model(
        "BSL",
        "bsl.candidates",
        LABEL + TARGET,
        "Bayesian structure learning (Park et al., 2013), with its prior set by the evidence",
        parts={"smoothness": True, "sparsity": True},
        self_tuning=True,
        calibrated=True,
        regions=True,
    ),
    "svm": Model(
        "Linear SVM",
        "linear.svm",
        LABEL,
        "a one-vs-all linear SVM",
        baseline=True,
        sweep={"scalings": ["voxels"], "C": [0.1, 1.0, 10.0, 100.0]},
    ),
    "logistic": Model("Logistic regression", "linear.logistic", LABEL, baseline=True),
    "shrinkage_lda": Model(
        "Shrinkage LDA",
        "linear.shrinkage_lda",
        LABEL,
        "shrinkage linear discriminant analysis",
        baseline=True,
    ),
    "ridge": Model("Ridge", "linear.ridge", TARGET, baseline=True, sweep={}),
    "lasso": Model("Lasso", "linear.lasso", TARGET, baseline=True),
    "elastic_net": Model("Elastic net", "linear.elastic_net", TARGET, baseline=True),
}
DEFAULT = "concept"


def sweep_model(kind: str) -> str:
    [name] = [
        n for n, model in MODELS.items() if model.sweep is not None and kind in model.outcomes
    ]
    return name


def starter(name: str) -> str:
    """The first model with the same starts, under whose name they are made."""
    return next(other for other, model in MODELS.items() if model.starts == MODELS[name].starts)
