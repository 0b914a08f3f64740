"""Check a study's input, and report every problem at once."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.data.features import fingerprint, study_features
from cogstruct.data.images import MAX_MAPS, read_mask
from cogstruct.data.listing import Entry, Listing, some
from cogstruct.data.map_checks import check_maps, resolve_zeros
from cogstruct.data.measures import Measures, measure_maps
from cogstruct.data.ontology import read_ontology
from cogstruct.data.outcome_checks import check_outcomes
from cogstruct.data.source import Source, list_maps
from cogstruct.data.standard import Standard
from cogstruct.data.study import Study
from cogstruct.errors import InputError


def audit(source: Source) -> Study:
    """The study, or one InputError with all of its problems."""
    if source.zeros not in ("auto", "missing", "value"):
        raise InputError(f"zeros is {source.zeros!r}. Give auto, missing or value.")
    listing = list_maps(source)
    if len(listing.entries) > MAX_MAPS:
        raise InputError(
            f"{listing.origin}: there are {len(listing.entries):,} maps, and the limit is "
            f"{MAX_MAPS:,}. Take a sample of the subjects."
        )
    return _audit_features(source, listing) if source.features else _audit_images(source, listing)


@contextmanager
def _gathered(listing: Listing) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        listing.problems += error.problems


def _check_design(source: Source, listing: Listing) -> None:
    if source.folds is not None:
        listing.problems += check_outcomes(listing, source.folds)
    if source.ontology:
        with _gathered(listing):
            _check_ontology(source.ontology, listing)


def _check_ontology(path: str, listing: Listing) -> None:
    if listing.outcome == "target":
        raise InputError(f"{path}: an ontology describes labels, not a target. Leave it out.")
    if labels := {str(entry.outcome) for entry in listing.entries if entry.outcome}:
        ontology = read_ontology(path, labels, listing.notes)
        if bare := list(ontology.index[~ontology.any(axis=1)]):
            listing.notes.append(f"The ontology gives no concept to {some(bare)}.")


def _audit_images(source: Source, listing: Listing) -> Study:
    _check_design(source, listing)
    if source.columns:
        listing.problems.append("columns picks the features of a feature table. Leave it out.")
    mask = None
    if source.mask:
        with _gathered(listing):
            mask = read_mask(source.mask, listing.notes)
    maps = measure_maps(listing.entries, mask, listing.problems)
    zeros = resolve_zeros(source.zeros, maps, listing.problems)
    listing.problems += check_maps(maps, zeros, has_mask=bool(source.mask))
    if len(maps) > 1 and len({one.content for one in maps}) == 1:
        listing.problems.append(
            f"{listing.origin}: all maps are empty or alike. Check how they were made."
        )
    elif mask is not None and maps and not any(one.core.any() for one in maps):
        listing.problems.append(
            f"{source.mask}: no map has data inside this mask. Give one in the space of the maps."
        )
    if listing.problems:
        raise InputError(*listing.problems)
    if source.zeros == "auto" and zeros == "value":
        listing.notes.append("The maps look like lesion maps, so zero counts as a value.")
    _note_grids(maps, listing)
    maps.sort(key=lambda one: _canonical(one.entry, one.content))
    for one in maps:
        one.entry.dof = one.dof
    return _study(
        listing,
        [one.entry for one in maps],
        pd.DataFrame(map(_describe, maps)),
        zeros=zeros,
        geometries=[(one.shape, one.affine) for one in maps],
        features=None,
        feature_names=[],
        standard=Standard.of(maps, zeros)._asdict(),
    )


def _audit_features(source: Source, listing: Listing) -> Study:
    if source.mask:
        listing.problems.append(f"{source.mask}: a feature table has no voxels. Give no mask.")
    names, values = study_features(listing, source.subject, source.columns)
    _check_design(source, listing)
    if listing.problems:
        raise InputError(*listing.problems)
    # Ranks, so that a column's unit decides no order and no fold.
    contents = [fingerprint(row) for row in pd.DataFrame(values).rank().to_numpy(np.float32)]
    if (source.subject or "").casefold() == "none":  # A row's position must not decide its fold.
        for entry in listing.entries:
            entry.subject = contents[entry.row][:12]
    entries = sorted(listing.entries, key=lambda entry: _canonical(entry, contents[entry.row]))
    rows = [entry.row for entry in entries]
    details = pd.DataFrame(
        {
            "scale": np.median(np.abs(values[rows]), axis=1),
            "sha256": [fingerprint(values[i]) for i in rows],
        }
    )
    return _study(
        listing,
        entries,
        details,
        zeros="value",
        geometries=[],
        features=values[rows],
        feature_names=names,
    )


def _note_grids(maps: list[Measures], listing: Listing) -> None:
    grids = defaultdict(set)
    for one in maps:
        grids[one.shape, (one.affine.round(1) + 0.0).tobytes()].add(one.entry.outcome)
    if len(grids) > 1:
        listing.notes.append(f"The maps lie on {len(grids)} grids, and are aligned in world space.")
        if listing.outcome == "label" and not set.intersection(*grids.values()):
            listing.notes.append(
                "The grid differs by class. If so do scanner or preprocessing, a model can tell "
                "the classes apart by that alone."
            )


def _canonical(entry: Entry, content: str) -> tuple[Any, ...]:
    return entry.subject, entry.outcome is None, entry.outcome, content, entry.image


def _describe(one: Measures) -> dict[str, str | float]:
    voxel_size = np.linalg.norm(one.affine[:3, :3], axis=0)
    return {
        "shape": "x".join(map(str, one.shape)),
        "voxel_size": "x".join(f"{size:.3g}" for size in voxel_size),
        "coverage_ml": round(one.millilitres, 3),
        "scale": one.scale,
        "sha256": one.sha256,
    }


def _study(listing: Listing, entries: list[Entry], details: pd.DataFrame, **fields: Any) -> Study:
    unknown = "" if listing.outcome == "label" else np.nan
    table = pd.DataFrame(
        {
            "image": [entry.image for entry in entries],
            "path": [str(entry.path or "") for entry in entries],
            "volume": np.array([entry.volume for entry in entries], dtype=float),
            "dof": np.array([entry.dof for entry in entries], dtype=float),
            "row": [entry.row for entry in entries],
            "subject": [entry.subject for entry in entries],
            listing.outcome: [unknown if e.outcome is None else e.outcome for e in entries],
        }
    )
    if any(entry.task for entry in entries):
        table["task"] = [entry.task for entry in entries]
    inputs = table[["image", "subject", listing.outcome]].join(details)
    inputs["notes"] = ["; ".join(entry.notes) for entry in entries]
    notes = [*listing.notes, *_summarize(entries)]
    return Study(table, listing.outcome, listing.column, inputs=inputs, notes=notes, **fields)


def _summarize(entries: list[Entry]) -> Iterator[str]:
    """A sentence for each kind of note, which is what stands before its bracket."""
    images = defaultdict(list)
    for entry in entries:
        for note in entry.notes:
            images[note.partition(" (")[0]].append(entry.image)
    for kind, names in sorted(images.items()):
        yield f"Noted for {len(names)} of {len(entries)} maps: {kind} ({some(names, 3)})."
