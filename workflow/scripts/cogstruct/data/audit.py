"""Check a study's input, and report every problem at once."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cogstruct.data.images import read_volume
from cogstruct.data.listing import Entry, Listing, list_maps
from cogstruct.data.map_checks import check_maps, resolve_zeros
from cogstruct.data.measures import Measures, measure_maps
from cogstruct.data.ontology import read_ontology
from cogstruct.data.source import Source
from cogstruct.data.study import Study
from cogstruct.errors import InputError

MIN_SUBJECTS = 3  # One to test on, one to validate on, one to learn from.


def audit(source: Source) -> Study:
    """The study, or one InputError with all of its problems."""
    listing = list_maps(source)
    problems = list(listing.problems)
    maps = measure_maps(listing.entries, problems)
    zeros = resolve_zeros(source.zeros, maps)
    problems += check_maps(maps, zeros, has_mask=bool(source.mask))
    if source.folds is not None:
        problems += _check_classes(listing, source.folds)
    try:
        if source.mask:
            read_volume(source.mask)
        if source.ontology:
            read_ontology(source.ontology, {str(e.outcome) for e in listing.entries if e.outcome})
    except InputError as error:
        problems += error.problems
    if problems:
        raise InputError(*problems)
    maps.sort(key=lambda one: (one.entry.subject, one.entry.outcome, one.content, one.entry.image))
    table = _table([one.entry for one in maps], listing.outcome)
    table["dof"] = np.array([one.dof for one in maps], dtype=float)
    return Study(
        table=table,
        outcome=listing.outcome,
        column=listing.column,
        zeros=zeros,
        geometries=[(one.shape, one.affine) for one in maps],
        features=None,
        feature_names=[],
        inputs=table[["image", "subject", listing.outcome]].join(
            pd.DataFrame(map(_describe, maps))
        ),
        notes=listing.notes,
    )


def _check_classes(listing: Listing, folds: int) -> Iterator[str]:
    if listing.outcome != "label":
        return
    people = defaultdict(set)
    for entry in listing.entries:
        if entry.outcome is not None:
            people[entry.outcome].add(entry.subject or entry.place)
    if len(people) == 1:
        yield f"{listing.origin}: all maps have one label. Add a second class."
    for label, count in Counter({label: len(group) for label, group in people.items()}).items():
        if count < max(folds, MIN_SUBJECTS):
            remedy = f"Give folds={count}, add" if count >= MIN_SUBJECTS else "Add"
            yield f"{listing.origin}: class {label!r} has {count} subjects. {remedy} subjects."


def _table(entries: list[Entry], outcome: str) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "image": [entry.image for entry in entries],
            "path": [str(entry.path or "") for entry in entries],
            "volume": np.array([entry.volume for entry in entries], dtype=float),
            "dof": np.nan,
            "row": [entry.row for entry in entries],
            "subject": [entry.subject for entry in entries],
            outcome: [entry.outcome for entry in entries],
        }
    )
    if any(entry.task for entry in entries):
        table["task"] = [entry.task or "" for entry in entries]
    return table


def _describe(one: Measures) -> dict[str, str | float]:
    return {
        "shape": "x".join(map(str, one.shape)),
        "voxel_size": "x".join(
            f"{size:.3g}" for size in np.linalg.norm(one.affine[:3, :3], axis=0)
        ),
        "coverage_ml": round(one.millilitres, 3),
        "scale": one.scale,
        "sha256": one.sha256,
        "notes": "; ".join(one.notes),
    }
