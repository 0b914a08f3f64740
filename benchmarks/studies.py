"""The real studies in $COGSTRUCT_TEST_DATA, on the workflow's own folds and voxel sizes."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cogstruct.audit.inspection import audit
from cogstruct.audit.study import Study
from cogstruct.config.settings import QUICK
from cogstruct.data.ontology import read_ontology
from cogstruct.data.source import Source
from cogstruct.data.stack import Stack, read_detail, read_stacks
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.tuning import Search, Tuning
from cogstruct.validation.voxel_size import chosen_stack, sweep


def folder(name: str) -> Path:
    if "COGSTRUCT_TEST_DATA" not in os.environ:
        sys.exit(f"This benchmark needs $COGSTRUCT_TEST_DATA/{name}/maps.tsv.")
    return Path(os.environ["COGSTRUCT_TEST_DATA"], name)


@cache
def load(name: str) -> tuple[Study, list[Stack]]:
    """A study that has parcels is read as those."""
    atlas, source = folder(name) / "parcels.nii.gz", Source(maps=str(folder(name) / "maps.tsv"))
    if atlas.exists():
        source = Source(features=str(folder(name) / "features.tsv"), atlas=str(atlas))
    study = audit(source)
    with TemporaryDirectory() as stacks:  # mapped files outlive their names
        study.maps.write_stacks(Path(stacks), voxel_sizes=QUICK["voxel_sizes"])
        return study, read_stacks(stacks)


@cache
def detail(name: str) -> Stack | None:
    """At the input's own resolution."""
    with TemporaryDirectory() as stacks:
        load(name)[0].maps.write_stacks(Path(stacks), voxel_size=20, detail=True)
        return read_detail(stacks)


def ontology(name: str) -> pd.DataFrame | None:
    file = folder(name) / "ontology.tsv"
    return read_ontology(str(file), load(name)[0].table["label"]) if file.exists() else None


def splits(
    name: str, seed: int, model: str, centre: bool = False, whole: bool = False
) -> Iterator[tuple[Design, Stack, str]]:
    """Each fold, or else the whole study, at the voxel size that it chooses for ``model``."""
    study, stacks = load(name)
    design = Design.of(study).with_folds(5, seed)
    if centre:
        design = replace(design, factors={"center": design.subjects}, roles={"center": "subject"})
    for split in [ALL] if whole else design.splits:
        sizes = sweep(design, stacks, split, Search(seed=seed)) if stacks[1:] else None
        yield design, chosen_stack(stacks, sizes, model) if sizes else stacks[0], split


def folds(name: str, seed: int, model: str, centre: bool = False) -> Iterator[Tuning]:
    search = Search(seed=seed, restarts=QUICK["restarts"])
    return (Tuning(*split, search) for split in splits(name, seed, model, centre))
