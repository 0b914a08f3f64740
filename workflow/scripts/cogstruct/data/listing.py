"""List a study's maps, with the subject and outcome of each. No image is opened."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cogstruct.data.source import Source
from cogstruct.data.tables import Table, read_rows
from cogstruct.errors import InputError

SUBJECT_COLUMNS = ("subject", "participant_id", "subject_id", "participant")
SUBJECT_IN_PATH = re.compile(r"(?<![A-Za-z0-9])sub-([A-Za-z0-9+]+)")


@dataclass
class Entry:
    """One map. `place` says where the user would mend it."""

    row: int
    place: str
    image: str
    subject: str = ""
    outcome: str | float | None = None
    task: str | None = None
    path: Path | None = None
    volume: int | None = None
    dof: float | None = None


@dataclass
class Listing:
    origin: Path
    outcome: str
    column: str
    entries: list[Entry] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    features: np.ndarray | None = None
    feature_names: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def files(self) -> list[str]:
        images = [file for entry in self.entries if entry.path for file in image_files(entry.path)]
        return list(dict.fromkeys(str(path.absolute()) for path in [*self.tables, *images]))


def image_files(path: Path) -> list[Path]:
    """An image with the files that belong to it: an .img has its .hdr, and perhaps a .mat."""
    pair = re.fullmatch(r"(.*)\.(?:img|hdr)(\.gz)?", path.name)
    if not pair:
        return [path]
    files = [path.with_name(f"{pair[1]}.{kind}{pair[2] or ''}") for kind in ("img", "hdr")]
    orientation = path.with_name(f"{pair[1]}.mat")
    return [*files, orientation] if orientation.exists() else files


def list_maps(source: Source) -> Listing:
    """Raises only where the outcome cannot be told; other faults gather in `.problems`."""
    if source.maps and source.features:
        raise InputError("Both maps and features are set. Give one of them.")
    if source.label and source.target:
        raise InputError("Both label and target are set. One run predicts one column: give one.")
    origin = source.maps or source.features
    if not origin:
        raise InputError("There is no input. Give maps=TABLE, maps=FOLDER or features=TABLE.")
    named = [name for name in (source.label, source.target, source.subject) if name]
    table = read_rows(Path(origin).expanduser(), ["image", "label", "target", "subject", *named])
    listing = Listing(table.path, *_outcome_column(table, source), tables=[table.path])
    listing.entries = [Entry(i, table.place(i), "") for i in range(len(table.rows))]
    _add_images(listing, table)
    _add_outcomes(listing, table)
    _add_subjects(listing, table, source.subject)
    if task := table.find("task"):
        for entry, text in zip(listing.entries, table.texts(task), strict=True):
            entry.task = text
    return listing


def _columns(table: Table) -> str:
    more = ", ..." if len(table.columns) > 12 else ""
    return f"Its columns are {', '.join(map(repr, table.columns[:12]))}{more}."


def _outcome_column(table: Table, source: Source) -> tuple[str, str]:
    for outcome, name in (("label", source.label), ("target", source.target)):
        if name:
            if column := table.find(name):
                return outcome, column
            raise InputError(
                f"{table.path}: no column is named {name!r}. {_columns(table)} "
                f"Give one of them as {outcome}=COLUMN."
            )
    found = [(name, column) for name in ("label", "target") if (column := table.find(name))]
    if len(found) == 1:
        return found[0]
    if found and source.folds is None:
        return found[0]
    if found:
        raise InputError(
            f"{table.path}: there is both a label and a target column, and one run predicts one. "
            "Choose with label=label or target=target."
        )
    raise InputError(
        f"{table.path}: there is no label or target column. {_columns(table)} "
        "Name the one to predict with label=COLUMN (classes) or target=COLUMN (numbers)."
    )


def _add_outcomes(listing: Listing, table: Table) -> None:
    if listing.outcome == "target":
        targets = table.numbers([listing.column], listing.problems)[:, 0]
        for entry, target in zip(listing.entries, targets.tolist(), strict=True):
            entry.outcome = None if math.isnan(target) else target
        return
    for entry, label in zip(listing.entries, table.texts(listing.column), strict=True):
        entry.outcome = label or None
        if not label:
            listing.problems.append(
                f"{entry.place}: {listing.column} is empty. Fill it in, or remove the row."
            )


def _add_images(listing: Listing, table: Table) -> None:
    column = table.find("image")
    if column is None:
        listing.problems.append(
            f"{table.path}: there is no image column. {_columns(table)} Name the column of paths "
            "'image'; or, if each row holds a map's values, give the table as features=TABLE."
        )
        return
    volumes, dofs = (_optional_numbers(listing, table, name) for name in ("volume", "dof"))
    for entry, image, volume, dof in zip(
        listing.entries, table.texts(column), volumes, dofs, strict=True
    ):
        if not image:
            listing.problems.append(
                f"{entry.place}: image is empty. Fill it in, or remove the row."
            )
        elif volume is not None and (volume < 0 or volume % 1):
            listing.problems.append(
                f"{entry.place}: volume is {volume:g}. Give a whole number, counting from 0."
            )
        else:
            entry.path = (table.path.parent / image).absolute()
            entry.volume = None if volume is None else int(volume)
            entry.image = image if volume is None else f"{image}[{entry.volume}]"
            entry.dof = dof


def _optional_numbers(listing: Listing, table: Table, name: str) -> list[float | None]:
    column = table.find(name)
    if column is None or column == listing.column:
        return [None] * len(table.rows)
    numbers = table.numbers([column], listing.problems, blank_ok=True)[:, 0].tolist()
    return [None if math.isnan(number) else number for number in numbers]


def _add_subjects(listing: Listing, table: Table, name: str | None) -> None:
    entries = listing.entries
    if name and name.casefold() == "none":
        for entry in entries:
            entry.subject = entry.image
        listing.notes.append(
            "Each map counts as another person (subject=none). If people repeat, scores flatter."
        )
    elif column := table.find(*([name] if name else SUBJECT_COLUMNS)):
        for entry, subject in zip(entries, table.texts(column), strict=True):
            entry.subject = subject
            if not subject:
                listing.problems.append(f"{entry.place}: {column} is empty. Fill it in.")
    elif not name and all(SUBJECT_IN_PATH.search(entry.image) for entry in entries):
        for entry in entries:
            entry.subject = "sub-" + SUBJECT_IN_PATH.findall(entry.image)[-1]
        listing.notes.append("Subjects were taken from 'sub-' in the paths of the images.")
    else:
        listing.problems.append(
            f"{table.path}: there is no {name or 'subject'} column, which keeps a person's maps "
            f"in one fold. {_columns(table)} Add one, name one with subject=COLUMN, or give "
            "subject=none if every map is from another person."
        )
