"""Learn mental concepts and predictive regions from fMRI contrast maps."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use: scikit-learn and nilearn cost seconds in every job that loads them.
_HOMES = {
    "load_maps": "maps",
    "Discretizer": "topics.words",
    "LDA": "topics.lda",
    "DLDA": "topics.dlda",
    "MedLDA": "topics.medlda",
    "MMNB": "topics.mmnb",
    "DMMNB": "topics.dmmnb",
    "ConceptModel": "concepts.model",
    "BSLRegressor": "bsl.regression",
    "BSLClassifier": "bsl.classification",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
