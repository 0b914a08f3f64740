"""What a run was made from."""

import hashlib
import platform
from importlib import import_module
from pathlib import Path
from typing import Any

from cogstruct.data.datasets import find_dataset
from cogstruct.data.study import Study
from cogstruct.run.plan import PATH_KEYS

LIBRARIES = ("cogstruct", "numpy", "scipy", "pandas", "sklearn", "nibabel", "nilearn", "matplotlib")


def provenance(config: dict[str, Any], study: Study, resampler: str | None) -> dict[str, Any]:
    files = [config[key] for key in PATH_KEYS]
    dataset = find_dataset(config["dataset"]) if config["dataset"] else None
    libraries = {name: import_module(name) for name in LIBRARIES}
    versions = {name: module.__version__ for name, module in libraries.items()}
    checksums = {file: _sha256(file) for file in files if file and Path(file).is_file()}
    return {
        "config": config,
        "simulated": bool(dataset and dataset.simulated),
        "has_ontology": bool(config["ontology"] or (dataset and dataset.has_ontology)),
        "credit": dataset and dataset.credit,
        "outcome": study.outcome,
        "column": study.column,
        "zeros": study.zeros,
        "notes": study.notes,
        "resampler": resampler,
        "versions": {
            "python": platform.python_version(),
            **versions,
        },
        "imported_from": {
            name: str(Path(module.__path__[0]).parent) for name, module in libraries.items()
        },
        "checksums": checksums
        | dict(zip(study.inputs["image"], study.inputs["sha256"], strict=True)),
    }


def _sha256(file: str) -> str:
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
