"""Learn mental concepts and predictive regions from fMRI contrast maps."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use: scikit-learn and nilearn cost seconds in every job that loads them.
_HOMES = {
    "Decoder": "decoder.estimator",
    "load_maps": "decoder.maps",
    "name_maps": "literature.naming",
    "phrase_map": "literature.naming",
    "concept_priors": "literature.priors",
    "Discretizer": "models.topics.words",
    "LDA": "models.topics.lda",
    "DLDA": "models.topics.dlda",
    "MedLDA": "models.topics.medlda",
    "MMNB": "models.topics.mmnb",
    "DMMNB": "models.topics.dmmnb",
    "ConceptModel": "models.concepts.model",
    "BSLRegressor": "models.bsl.regression",
    "BSLClassifier": "models.bsl.classification",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
