"""The columns that the design is made of: confounds, folds, families and the like."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from cogstruct.data.listing import UNKNOWN, Listing
from cogstruct.data.rows import find_column, named_column
from cogstruct.data.source import FACTORS, Source
from cogstruct.data.table import NUMBER, Table, column_key
from cogstruct.errors import InputError, some

CODE_WORD = re.compile(r"site|scanner|cent(er|re)|hospital|study|batch|cohort|family|code|id")
QUANTITY_WORD = re.compile(r"age|years?|months?|days?|education|iq|score|dose|count|duration")
MOST_CODES = 10  # whole numbers are categories up to this many, unless their name says otherwise
MAX_FOLDS = 200


def add_design(listing: Listing, table: Table, source: Source) -> None:
    """Give each entry its confounds and factors."""
    for name in source.confounds:
        if (column := named_column(table, listing, "confounds", name)) not in listing.confounds:
            listing.confounds.append(column)
            for entry, cell in zip(listing.entries, _confound(listing, table, column), strict=True):
                entry.confounds[name if source.is_new else column] = cell
    for key in FACTORS:
        asked = _study(listing, table, source) if key == "study" else getattr(source, key)
        # New maps may come with no word of their person, family or study.
        if asked and (not source.is_new or find_column(table, listing, asked)):
            listing.factors[key], texts = _factor(listing, table, key, asked)
            for entry, text in zip(listing.entries, texts, strict=True):
                entry.factors[key] = text
    if len(folds := {entry.factors.get("split") for entry in listing.entries}) > MAX_FOLDS:
        raise InputError(
            f"{table.path}: {source.split} has {len(folds)} values, and the limit is {MAX_FOLDS} "
            "folds. Split by a column with fewer."
        )


def cells_of(table: Table, column: str) -> list[str]:
    """Each number in one spelling, and each missing value as nothing."""
    numbers = table.numbers([column], [])[:, 0].tolist()
    return [
        "" if text.casefold() in UNKNOWN else text if math.isnan(number) else f"{number:.15g}"
        for text, number in zip(table.texts(column), numbers, strict=True)
    ]


def is_quantity(name: str, cells: Sequence[str]) -> bool:
    """Or else a set of categories, as sites numbered 1 to 4 are."""
    values = set(cells) - {""}
    numbers = list(filter(NUMBER.fullmatch, values))
    words = words_in(name)
    if any(map(QUANTITY_WORD.fullmatch, words)):  # but "20-29" or "young" is a category
        return 2 * len(numbers) > len(values)
    if any(map(CODE_WORD.fullmatch, words)) or 2 * len(numbers) <= len(values):
        return False
    return len(values) > MOST_CODES or any(float(number) % 1 for number in numbers)


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _confound(listing: Listing, table: Table, column: str) -> list[str]:
    cells = cells_of(table, column)
    for row in (row for row, cell in enumerate(cells) if not cell):
        listing.problems.append(f"{table.place(row)}: {column} is missing. The model needs it.")
    # Numbers such as "1,234" or "34 y" would otherwise each become a category.
    leading = [match[0] if (match := NUMBER.match(cell)) else cell for cell in cells]
    if is_quantity(column, cells) or (len(set(leading)) > MOST_CODES and is_quantity("", leading)):
        table.numbers([column], listing.problems, UNKNOWN)
    else:
        _check_spelling(listing, column, cells)
    return cells


def _factor(listing: Listing, table: Table, key: str, name: str) -> tuple[str, list[str]]:
    if column_key(name) == "subject" and not find_column(table, listing, name):
        return "subject", [entry.subject for entry in listing.entries]
    texts = table.texts(column := named_column(table, listing, key, name))
    for row, text in enumerate(texts):
        if text.casefold() in UNKNOWN and not (text == "NA" and key != "family"):
            texts[row] = ""
            if key != "family":  # of whom none is given, the person is on their own
                listing.problems.append(f"{table.place(row)}: {column} is missing. Fill it in.")
    _check_spelling(listing, column, texts)
    return column, texts


def _study(listing: Listing, table: Table, source: Source) -> str | None:
    """A column named study counts unasked, if outcomes can be compared within its values."""
    if (source.study or "").casefold() == "none":
        return None
    if source.study or source.is_new or not (column := table.find("study")):
        return source.study
    outcomes = defaultdict(set)
    for entry, text in zip(listing.entries, table.texts(column), strict=True):
        outcomes[text].add(entry.outcome)
    return column if len(outcomes) > 1 and max(map(len, outcomes.values())) > 1 else None


def _check_spelling(listing: Listing, column: str, texts: list[str]) -> None:
    spellings = defaultdict(set)
    for text in texts:
        spellings["".join(text.casefold().split())].add(text)
    for alike in (sorted(each) for each in spellings.values() if len(each) > 1):
        listing.problems.append(
            f"{listing.origin}: {column} has {some(alike)}, which differ only in case or spaces. "
            "Spell one value alike, and two differently."
        )
