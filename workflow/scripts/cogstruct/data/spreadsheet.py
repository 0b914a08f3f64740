"""Read a table however it was saved. Every cell stays text until a number is asked for."""

import csv
import io
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from cogstruct.errors import InputError

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")
DELIMITERS = "\t;,|"  # A tie goes to the first: commas are common inside cells.
# Of Windows-1252, all but the letters that no other code page uses otherwise within Latin words.
DOUBTFUL_LETTERS = re.compile(r"[^\0-\x7fàáâäçéëíîóôöúüßÄÉÖÜ°µ€\xa0]|(?<![A-Za-z])[^\0-\x7f]{2}")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
# Thousands that cannot be decimals: 1,234.5 or 1.234,5 or 1 234.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def column_key(name: str) -> str:
    """What is left of a column's name when case and separators are ignored."""
    return re.sub(r"[\s_-]+", "_", name.strip()).casefold()


@dataclass(frozen=True)
class Table:
    """The cells under a header, and each row's number as a spreadsheet shows it."""

    path: Path
    columns: list[str]
    rows: list[list[str]]
    lines: list[Any]
    delimiter: str = "\t"
    held: Mapping[str, Any] = field(default_factory=dict)  # images in memory, by their cell's text

    def find(self, *names: str) -> str | None:
        """The header, as typed, of the first of these columns that the table has."""
        for name in names:
            matches = self._by_key.get(column_key(name), [])
            if matches.count(name) == 1:
                return name
            if len(matches) > 1:
                raise InputError(f"{self.path}: several columns are named {name!r}. Keep one.")
            if matches:
                return matches[0]
        return None

    def place(self, row: int) -> str:
        return f"{self.path}, row {self.lines[row]}"

    def texts(self, column: str) -> list[str]:
        position = self.positions[column]
        return [row[position] for row in self.rows]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in reversed(list(enumerate(self.columns)))}

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for name in self.columns:
            columns.setdefault(column_key(name), []).append(name)
        return columns

    def without(self, used: Collection[str | None]) -> dict[str, list[str]]:
        """The other columns that have a name."""
        others = [name for name in self.positions if name and name not in used]
        return {name: self.texts(name) for name in others}

    def take(self, rows: Sequence[int]) -> Self:
        return replace(self, rows=[self.rows[i] for i in rows], lines=[self.lines[i] for i in rows])

    def blanked(self, column: str | None, rows: Collection[int]) -> Self:
        """With these rows' cells of one column empty."""
        cells = [list(row) for row in self.rows]
        for row in rows:
            cells[row][self.positions[str(column)]] = ""
        return replace(self, rows=cells)

    def numbers(
        self, columns: Sequence[str], problems: list[str], blanks: Collection[str] = ()
    ) -> np.ndarray:
        """Rows x columns. A cell that is no number is NaN and, unless in `blanks`, a problem."""
        cells = [[_plain(text) for text in self.texts(column)] for column in columns]
        commas = [text for texts in cells for text in texts if "," in text]
        points = any("." in text for texts in cells for text in texts)
        decimal_comma = (self.delimiter == ";" and bool(commas) and not points) or any(
            NUMBER.fullmatch(text) and not MAYBE_THOUSANDS.fullmatch(text) for text in commas
        )
        thousands = "." if decimal_comma else ","
        values = np.full((len(self.rows), len(columns)), np.nan)
        for j, texts in enumerate(cells):
            for i, text in enumerate(texts):
                if text.casefold() in blanks:
                    continue
                if fault := _number_fault(text, thousands):
                    problems.append(f"{self.place(i)}: {columns[j]} {fault}")
                else:
                    values[i, j] = float(text.replace(",", "."))
        return values


def _plain(text: str) -> str:
    text = text.replace("−", "-")
    grouped = GROUPED.fullmatch(text)
    return text.replace(grouped[1], "") if grouped and not NUMBER.fullmatch(text) else text


def _number_fault(text: str, thousands: str) -> str | None:
    if not text:
        return "is empty. Fill it in, or remove the row."
    if not NUMBER.fullmatch(text) or not math.isfinite(float(text.replace(",", "."))):
        return f"is {text!r}, which is not a number. Write one such as 1234.5, or remove the row."
    if thousands in text and MAYBE_THOUSANDS.fullmatch(text):
        return (
            f"is {text!r}, where {thousands!r} may mark thousands or decimals. Write all numbers "
            "like 1234.5."
        )
    return None


def read_rows(path: str | Path | Table, expect: Collection[str] = ()) -> Table:
    """Read TSV, CSV or xlsx. The header is the first row that names a column in `expect`."""
    if isinstance(path, Table):
        return path
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path of this table.") from None
    if content.startswith(b"PK\x03\x04"):
        delimiter, records = "\t", _sheet_records(path, content, expect)
    else:
        delimiter, records = _text_records(path, content)
    cleaned = ([clean(cell) for cell in record] for record in records)
    filled = [(line, cells) for line, cells in enumerate(cleaned, 1) if any(cells)]
    if not filled:
        raise InputError(f"{path}: the table is empty. Give it a header and some rows.")
    start = _header_position([cells for _, cells in filled], expect)
    header = filled[start][1]
    body = [(line, cells) for line, cells in filled[start + 1 :] if cells != header]
    if not body:
        raise InputError(f"{path}: the table has a header but no rows. Add them.")
    if all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body) and delimiter != ",":
        header = ["", *header]  # R writes no header over its row names.
    while not header[-1]:
        header = header[:-1]
    width = len(header)
    if overlong := [line for line, cells in body if any(cells[width:])]:
        remedy = "Name every column, and quote a cell that holds the separator."
        raise InputError(
            *(f"{path}, row {line}: more cells than the header has. {remedy}" for line in overlong)
        )
    rows = [(cells + [""] * width)[:width] for _, cells in body]
    return Table(path, header, rows, [line for line, _ in body], delimiter)


def clean(cell: str) -> str:
    """Drop what nobody sees: outer spaces, and the two ways to spell an accent."""
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").replace("\u200b", "")).strip()


def _header_position(records: list[list[str]], expect: Collection[str]) -> int:
    """Skip titles, which name no known column and are narrower than the table."""
    keys = {column_key(name) for name in expect}
    widths = [sum(map(bool, cells)) for cells in records]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    for position, cells in enumerate(records[:50]):
        if widths[position] >= min(usual, 2) and keys.intersection(map(column_key, cells)):
            return position
    needed = min(usual, max(2, usual - 1))
    return next(position for position, width in enumerate(widths) if width >= needed)


def _text_records(path: Path, content: bytes) -> tuple[str, list[list[str]]]:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if (text := decoded.unicode_markup) is None or "\0" in text:
        raise InputError(f"{path}: this is not a table. Save it as TSV, CSV (UTF-8) or xlsx.")
    if not str(decoded.original_encoding).startswith("utf") and DOUBTFUL_LETTERS.search(text):
        raise InputError(
            f"{path}: its encoding is not Unicode, and some of its letters could be read in more "
            "than one way. Save it as CSV (UTF-8) or xlsx."
        )
    lines = list(io.StringIO(text, newline=None))
    delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in lines[:200]))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return delimiter, list(reader)
    except csv.Error:
        if delimiter == "\t":  # Plain TSV has no quoting: its quotes are text.
            return delimiter, [line.split("\t") for line in lines]
        raise InputError(
            f"{path}, row {reader.line_num}: a quote here or above is not closed at the end of its "
            "cell. Close it, and double any quote inside a cell."
        ) from None


def _sheet_records(path: Path, content: bytes, expect: Collection[str]) -> list[list[str]]:
    """The first visible sheet that names an expected column, or else the first."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # On styles, which we do not use.
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except Exception:  # A damaged zip or XML file fails in many ways.
        raise InputError(f"{path}: not a readable xlsx file. Save it as xlsx or CSV.") from None
    sheets = [
        [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    ]
    keys = set(map(column_key, expect))
    named = (rows for rows in sheets if any(keys & set(map(column_key, r)) for r in rows[:50]))
    return next(named, sheets[0] if sheets else [])


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:  # Shown as 007.
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)
