"""Read which concepts each label involves."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from cogstruct.data.spreadsheet import read_rows
from cogstruct.data.table import NUMBER, Table, column_key
from cogstruct.errors import InputError, some

WORDS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0}


def read_ontology(
    given: str | Path | Table, labels: Iterable[str], notes: list[str] | None = None
) -> pd.DataFrame:
    """A 0/1 row for each of the maps' labels, sorted, and a column per concept that one has."""
    wanted = sorted(set(labels))
    table = read_rows(given, ["label", "concept"])
    path = table.path
    problems: list[str] = []
    concepts = _read_concepts(table, set(wanted), problems)
    spare = {label.casefold(): label for label in concepts if label not in wanted}
    for label in wanted:
        if label not in concepts:
            close = get_close_matches(label.casefold(), spare, n=1)
            remedy = f"Add it, or respell {spare[close[0]]!r} to match." if close else "Add it."
            problems.append(f"{path}: no row has the maps' label {label!r}. {remedy}")
    # In a list, a misspelt label would cost the real one a concept without a trace.
    letters = {_letters(label): label for label in wanted if label in concepts}
    for label in spare.values():
        if meant := letters.get(_letters(label)):
            problems.append(f"{path}: {label!r} is almost the label {meant!r}. Spell them alike.")
    if spare and notes is not None:
        notes.append(f"No map has these labels of the ontology: {some(sorted(spare.values()))}.")
    names = sorted(set().union(*(concepts.get(label, ()) for label in wanted)))
    alike = Counter(map(_bare, names))
    if notes is not None and (twins := [name for name in names if alike[_bare(name)] > 1]):
        notes.append(f"These concepts look alike, but count as different: {some(twins)}.")
    if not names and not problems:
        problems.append(f"{path}: none of the maps' labels has a concept. Give them some.")
    if problems:
        raise InputError(*problems)
    rows = [[int(name in concepts[label]) for name in names] for label in wanted]
    return pd.DataFrame(rows, index=pd.Index(wanted, name="label"), columns=names)


def _read_concepts(table: Table, wanted: set[str], problems: list[str]) -> dict[str, set[str]]:
    label = table.find("label") or max(
        table.columns, key=lambda column: len(wanted.intersection(table.texts(column)))
    )
    others = [column for column in table.columns if column and column != label]
    if len(wanted) > 1 and wanted <= set(others) and not wanted <= set(table.texts(label)):
        raise InputError(f"{table.path}: the labels are columns. Transpose it: a row per label.")
    marks = [column for column in others if _holds_marks(table, column)]
    concept = table.find("concept", "concepts") or (others[0] if len(others) == 1 else None)
    if concept is None or concept in marks:
        return _read_matrix(table, label, others, problems)
    for column in marks:
        if 0 in map(_mark, table.texts(column)):
            problems.append(
                f"{table.path}: the column {column!r} seems to switch pairs off. List only the "
                "pairs that hold, in two columns."
            )
    concepts = _read_pairs(table, label, concept, problems)
    if label in wanted and not table.find("label", "concept", "concepts"):  # A list with no header.
        concepts.setdefault(label, set()).add(concept)
    return concepts


def _letters(label: str) -> str:
    return re.sub(r"[\s_]", "", label.casefold())


def _bare(concept: str) -> str:
    return re.sub(r"[\W_]", "", concept.casefold()).removesuffix("s")


def _mark(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else WORDS.get(text.casefold())


def _holds_marks(table: Table, column: str) -> bool:
    texts = [text for text in table.texts(column) if text]
    return 2 * sum(_mark(text) in (0, 1) for text in texts) >= len(texts)


def _describes(texts: list[str]) -> bool:
    """Words alone describe the labels, as their tasks' names do. A lone sign is meant as a mark."""
    return all(_mark(text) is None and len(text) != 1 for text in texts)


def _read_pairs(
    table: Table, label_column: str, concept_column: str, problems: list[str]
) -> dict[str, set[str]]:
    concepts: dict[str, set[str]] = {}
    names = table.texts(concept_column)
    parts = {name: set(re.split(r"\s*[;,|]\s*", name)) for name in names}
    uses = Counter(part for split in parts.values() for part in split)
    spellings: dict[str, str] = {}
    for row, (label, name) in enumerate(zip(table.texts(label_column), names, strict=True)):
        if not label:
            problems.append(f"{table.place(row)}: the label is empty. Repeat it on every row.")
        if len(parts[name]) > 1 and any(uses[part] > 1 for part in parts[name]):
            problems.append(f"{table.place(row)}: {name!r} is several concepts. Give each a row.")
        if (other := spellings.setdefault(column_key(name), name)) != name:
            problems.append(f"{table.place(row)}: {name!r} is {other!r} above. Spell them alike.")
        concepts.setdefault(label, set()).update([name] if name else [])
    return concepts


def _read_matrix(
    table: Table, label_column: str, names: list[str], problems: list[str]
) -> dict[str, set[str]]:
    for name, count in Counter(names).items():
        if count > 1:
            problems.append(f"{table.path}: {count} columns are named {name!r}. Keep one.")
    cells = {name: texts for name in names if not _describes(texts := table.texts(name))}
    # Where others are written as 0, an empty cell is more likely forgotten than meant.
    explicit = any(0 in map(_mark, texts) for texts in cells.values())
    concepts: dict[str, set[str]] = {}
    for row, label in enumerate(table.texts(label_column)):
        for name, texts in cells.items():
            if _mark(texts[row]) not in (0, 1) and (texts[row] or explicit):
                problems.append(f"{table.place(row)}: {name} is {texts[row]!r}. Write 0 or 1.")
        present = {name for name, texts in cells.items() if _mark(texts[row]) == 1}
        if not label:
            problems.append(f"{table.place(row)}: the label is empty. Fill it in.")
        elif concepts.setdefault(label, present) != present:
            problems.append(f"{table.place(row)}: {label!r} has another row above. Keep one.")
    return concepts
