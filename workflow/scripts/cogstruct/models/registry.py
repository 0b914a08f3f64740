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
    spelt: str = ""  # what the title's letters stand for
    parts: Mapping[str, bool] = NONE  # its section of the config, with the defaults
    baseline: bool = False
    sweep: Mapping[str, Any] | None = None  # its options where it chooses the voxel size
    topics: bool = False
    own_counts: bool = False  # finds its number of topics, unless it is given some
    starts: str = ""  # the module whose ``shared_starts`` one job runs for all that name it
    self_tuning: bool = False  # one candidate: needs inner validation only for topic counts
    fine: bool = False  # takes the finer of the two voxel sizes
    calibrated: bool = False  # gives its own probabilities or predictive SD
    regions: bool = False  # finds clusters, and so needs a lattice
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
        spelt="latent Dirichlet allocation",
        topics=True,
        starts="topics.lda",
    ),
    "dlda": Model(
        "D-LDA",
        "topics.dlda",
        LABEL,
        "discriminative LDA (Shan and Banerjee, 2011)",
        spelt="discriminative latent Dirichlet allocation",
        topics=True,
        starts="topics.lda",
    ),
    "mmnb": Model(
        "MMNB + SVM",
        "topics.mmnb",
        LABEL,
        "fast mixed-membership naive Bayes (Shan and Banerjee, 2011) with a linear SVM",
        spelt="mixed-membership naive Bayes",
        topics=True,
    ),
    "dmmnb": Model(
        "D-MMNB",
        "topics.dmmnb",
        LABEL,
        "fast discriminative mixed-membership naive Bayes (Shan and Banerjee, 2011)",
        spelt="discriminative mixed-membership naive Bayes",
        topics=True,
    ),
    "medlda": Model(
        "MedLDA",
        "topics.medlda",
        LABEL,
        "MedLDA (Zhu et al., 2009)",
        spelt="max-margin latent Dirichlet allocation",
        topics=True,
        starts="topics.lda",
    ),
    "concept": Model(
        "Concept model",
        "concepts.candidates",
        LABEL,
        "a supervised model of each map as a sum of topic maps that tasks share",
        prose="the concept model",
        parts={
            "smoothness": True,
            "sparsity": True,
            "symmetry": False,
            "remainder": True,
            "named_topics": True,
            "concept_target": True,
            "literature": True,
        },
        topics=True,
        own_counts=True,
        self_tuning=True,
        fine=True,
        calibrated=True,
        uses_ontology=True,
    ),
    "bsl": Model(
        "BSL",
        "bsl.candidates",
        LABEL + TARGET,
        "Bayesian structure learning (after Park et al., 2013), averaged over priors",
        prose="Bayesian structure learning (BSL)",
        spelt="Bayesian structure learning",
        parts={"smoothness": True, "sparsity": True},
        self_tuning=True,
        fine=True,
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
        fine=True,
    ),
    "logistic": Model("Logistic regression", "linear.logistic", LABEL, baseline=True, fine=True),
    "shrinkage_lda": Model(
        "Shrinkage discriminant",
        "linear.shrinkage_lda",
        LABEL,
        "shrinkage linear discriminant analysis",
        prose="the shrinkage discriminant",
        baseline=True,
        sweep={"scalings": ["maps+voxels"]},
        fine=True,
    ),
    "ridge": Model("Ridge", "linear.ridge", TARGET, baseline=True, sweep={}),
    "lasso": Model("Lasso", "linear.lasso", TARGET, baseline=True),
    "elastic_net": Model("Elastic net", "linear.elastic_net", TARGET, baseline=True),
}
DEFAULT = "concept"
PLAINEST = {"label": "logistic", "target": "ridge"}  # for references, such as lesion volume


def sweep_models(kind: str) -> list[str]:
    """The model that chooses the voxel size, and then any that chooses the finer one."""
    return [n for n, model in MODELS.items() if model.sweep is not None and kind in model.outcomes]


def starter(name: str) -> str:
    """The first model with the same starts, under whose name they are made."""
    return next(other for other, model in MODELS.items() if model.starts == MODELS[name].starts)
