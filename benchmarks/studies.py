"""The real studies in $COGSTRUCT_TEST_DATA, on the workflow's own folds and voxel sizes."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from cogstruct.audit.inspection import audit
from cogstruct.audit.study import Study
from cogstruct.config.settings import QUICK
from cogstruct.data.ontology import read_ontology
from cogstruct.data.source import Source
from cogstruct.data.stack import Stack, read_stacks
from cogstruct.validation.design import Design
from cogstruct.validation.tuning import Search, Tuning
from cogstruct.validation.voxel_size import chosen_stack, sweep


def folder(name: str) -> Path:
    if "COGSTRUCT_TEST_DATA" not in os.environ:
        sys.exit(f"This benchmark needs $COGSTRUCT_TEST_DATA/{name}/maps.tsv.")
    return Path(os.environ["COGSTRUCT_TEST_DATA"], name)


@cache
def load(name: str) -> tuple[Study, list[Stack]]:
    study = audit(Source(maps=str(folder(name) / "maps.tsv")))
    with TemporaryDirectory() as stacks:  # mapped files outlive their names
        study.maps.write_stacks(Path(stacks), voxel_sizes=QUICK["voxel_sizes"])
        return study, read_stacks(stacks)


def ontology(name: str) -> pd.DataFrame | None:
    file = folder(name) / "ontology.tsv"
    return read_ontology(str(file), load(name)[0].table["label"]) if file.exists() else None


def folds(name: str, seed: int, **settings: Any) -> Iterator[Tuning]:
    study, stacks = load(name)
    design = Design.of(study).with_folds(5, seed)
    search = Search(seed=seed, restarts=QUICK["restarts"], **settings)
    for fold in design.splits:
        yield Tuning(
            design, chosen_stack(stacks, sweep(design, stacks, fold, search)), fold, search
        )
