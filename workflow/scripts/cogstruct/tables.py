"""Result tables as TSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cogstruct.files import atomic

# Cells that start like a formula, plain numbers aside. Counting apostrophes keeps this reversible.
FORMULA = re.compile(r"(?![+-]\d+(\.\d*)?\Z)'*\s*[=+\-@\t\r]")
OPTIONAL_TABLES = {
    *("ontology", "proportions", "loadings", "clusters", "concepts", "matches", "fold_scores"),
    *("study_scores", "transfer", "test_scores", "test_predictions"),
    *("recall", "confusion", "pairs", "roc"),
}
TEXT_COLUMNS = (
    *("image", "subject", "label", "task", "truth", "predicted", "concept", "name"),
    *("region", "fold", "n_topics", "notes", "terms", "flags", "predicted_by_topics"),
    *("study", "first", "second", "train", "test", "column"),
)


def to_tsv(table: pd.DataFrame) -> str:
    escaped = table.rename(columns=_escape)
    for column in escaped.select_dtypes(exclude=["number", "bool"]):
        escaped[column] = escaped[column].map(_escape)
    return escaped.to_csv(sep="\t", index=False, float_format="%.8g", lineterminator="\n")


def write_table(path: str | Path, table: pd.DataFrame) -> None:
    with atomic(path) as draft:
        draft.write_text(to_tsv(table), encoding="utf-8", newline="")


def read_table(path: str | Path) -> pd.DataFrame:
    """A table that ``write_table`` wrote, with users' text as they typed it."""
    columns = pd.read_csv(path, sep="\t", nrows=0).columns
    return pd.read_csv(
        path,
        sep="\t",
        converters=dict.fromkeys(TEXT_COLUMNS, _unescape),
        keep_default_na=False,
        na_values={column: [""] for column in columns if column not in TEXT_COLUMNS},
    )


def drop_others(current: Sequence[str]) -> None:
    """Remove the optional tables that an earlier run wrote and this one does not."""
    folder, names = Path(current[0]).parent, {Path(path).stem for path in current}
    for name in OPTIONAL_TABLES - names:
        (folder / f"{name}.tsv").unlink(missing_ok=True)


def _escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
