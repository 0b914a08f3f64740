"""Read which concepts each label involves."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from cogstruct.data.tables import Table, read_rows
from cogstruct.errors import InputError

PRESENT = {"1", "1.0", "1,0", "1.00", "1,00", "true", "yes", "x"}
ABSENT = {"0", "0.0", "0,0", "0.00", "0,00", "false", "no", ""}


def read_ontology(path: str | Path, labels: Iterable[str]) -> pd.DataFrame:
    """A 0/1 row for each of the maps' labels, sorted, and a column per concept that one has."""
    table = read_rows(Path(path).expanduser(), ["label", "concept"])
    label_column = table.find("label") or table.columns[0]
    problems: list[str] = []
    concept_column = table.find("concept", "concepts")
    if concept_column:
        concepts = _read_pairs(table, label_column, concept_column, problems)
    else:
        concepts = _read_matrix(table, label_column, problems)
    wanted = sorted(set(labels))
    spare = [label for label in concepts if label not in wanted]
    for label in wanted:
        if label not in concepts:
            close = get_close_matches(label, spare, n=1)
            remedy = f"Add it, or respell {close[0]!r} to match." if close else "Add it."
            problems.append(f"{path}: no row has the maps' label {label!r}. {remedy}")
    names = sorted(set().union(*(concepts.get(label, ()) for label in wanted)))
    if not names and not problems:
        problems.append(f"{path}: none of the maps' labels has a concept. Mark some with 1.")
    if problems:
        raise InputError(*problems)
    rows = [[int(name in concepts[label]) for name in names] for label in wanted]
    return pd.DataFrame(rows, index=pd.Index(wanted, name="label"), columns=names)


def _read_pairs(
    table: Table, label_column: str, concept_column: str, problems: list[str]
) -> dict[str, set[str]]:
    concepts: dict[str, set[str]] = {}
    pairs = zip(table.texts(label_column), table.texts(concept_column), strict=True)
    for row, (label, concept) in enumerate(pairs):
        if not label:
            problems.append(f"{table.place(row)}: the label is empty. Repeat it on every row.")
        concepts.setdefault(label, set()).update([concept] if concept else [])
    return concepts


def _read_matrix(table: Table, label_column: str, problems: list[str]) -> dict[str, set[str]]:
    names = [name for name in table.columns if name and name != label_column]
    for name, count in Counter(names).items():
        if count > 1:
            problems.append(f"{table.path}: {count} columns are named {name!r}. Keep one.")
    concepts: dict[str, set[str]] = {}
    for row, label in enumerate(table.texts(label_column)):
        cells = dict(zip(table.columns, table.rows[row], strict=True))
        for name in names:
            if cells[name].casefold() not in PRESENT | ABSENT:
                problems.append(f"{table.place(row)}: {name} is {cells[name]!r}. Write 0 or 1.")
        present = {name for name in names if cells[name].casefold() in PRESENT}
        if not label:
            problems.append(f"{table.place(row)}: the label is empty. Fill it in.")
        elif concepts.setdefault(label, present) != present:
            problems.append(f"{table.place(row)}: {label!r} has another row above. Keep one.")
    return concepts
