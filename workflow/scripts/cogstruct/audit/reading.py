"""New maps, read and checked as the training maps were, into the training maps' columns."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from cogstruct.audit.measures import measure_alone
from cogstruct.audit.standard import Standard
from cogstruct.data.features import read_features
from cogstruct.data.given import as_list, as_numbers, as_table, image_table, is_image, is_path
from cogstruct.data.images.file import ImageFile, name_of
from cogstruct.data.listing import Entry
from cogstruct.data.source import Source
from cogstruct.data.spreadsheet import clean, column_key
from cogstruct.data.survey import list_maps
from cogstruct.errors import InputError, some
from cogstruct.spaces.space import Space

MIN_COVERAGE = 0.9


class Row(NamedTuple):
    image: str
    values: np.ndarray
    flags: list[str]


def read_rows_like(
    maps: Any, space: Space, standard: Standard, dof: float | None = None
) -> list[Row]:
    """In the order given; or one InputError that names every map that cannot be used."""
    if not space.takes_images:
        return _feature_rows(as_list(maps), space)
    table = image_table(maps)
    reading = [name for name in table if column_key(str(name)) in ("image", "volume", "dof")]
    listing = list_maps(
        Source(as_table(table[reading or list(table)]), folds=None, needs_subjects=False)
    )
    for entry in listing.entries:
        entry.dof = dof if entry.dof is None else entry.dof
        if table is not maps:  # there is no row to point to, and a name stays as it was spelt
            entry.place, typed = "", table["image"][entry.row]
            if is_path(typed):
                entry.image = entry.image.replace(clean(str(typed)), str(typed), 1)
    return read_entries(listing.entries, listing.problems, space, standard)


def read_entries(
    entries: Iterable[Entry], problems: list[str], space: Space, standard: Standard
) -> list[Row]:
    sample, rows = space.sampler(), {}
    listed = sorted((e for e in entries if e.path), key=lambda e: (str(e.path), e.volume or 0))
    for _, of_file in groupby(listed, lambda entry: entry.path):
        group = list(of_file)
        try:
            with ImageFile(group[0].source, str(group[0].path)) as file:
                for entry in group:
                    measures, volume = measure_alone(entry, file)
                    flags = standard.flags(measures, "value" if space.is_sparse else "missing")
                    values, covered = sample(volume)
                    flags += ["little coverage"] * (covered < MIN_COVERAGE)
                    rows[entry.row] = Row(entry.image, values, flags)
                file.check_whole()
        except InputError as error:
            problems = [*problems, *error.problems]
    if problems:
        raise InputError(*problems)
    return [rows[row] for row in sorted(rows)]


def warn_of(images: Sequence[str], flags: Sequence[str]) -> None:
    """For the calls that return no column of flags."""
    if odd := [f"{image} ({found})" for image, found in zip(images, flags, strict=True) if found]:
        warnings.warn(
            f"{len(odd)} of {len(flags)} maps are unlike the training maps, and their results "
            f"should not be trusted: {some(odd, 3)}.",
            stacklevel=3,
        )


def _feature_rows(tables: list[Any], space: Space) -> list[Row]:
    rows, problems = [], list[str]()
    for table in tables:
        try:
            if is_image(table):
                raise InputError(
                    f"{name_of(table)} is an image, but this model was trained on a feature table. "
                    f"Give a table with the columns {some(space.column_names, 3)}."
                )
            names, values = read_features(as_table(as_numbers(table)), space.column_names)
            rows += [Row(name, row, []) for name, row in zip(names, values, strict=True)]
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return rows
