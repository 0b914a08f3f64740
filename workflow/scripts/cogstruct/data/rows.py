"""Which rows of a table take part: those that ``only`` asks for, and that lack no value."""

from collections import Counter
from collections.abc import Iterable, Mapping

from cogstruct.data.listing import SUBJECT_COLUMNS, UNKNOWN, Listing
from cogstruct.data.source import Source
from cogstruct.data.table import NUMBER, Table, column_key
from cogstruct.errors import InputError, some


def keep_rows(table: Table, listing: Listing, source: Source, na_may_be_a_class: bool) -> Table:
    """The listing gets their positions, and the count of the others."""
    kept = list(range(len(table.rows)))
    people = find_column(table, listing, "subject")
    names = table.texts(people) if people else [f"row {line}" for line in table.lines]

    def leave_out(rows: Iterable[int], reason: str) -> None:
        nonlocal kept
        if gone := sorted(set(rows).intersection(kept)):
            kept = sorted(set(kept).difference(gone))
            listing.left_out[reason] = len(gone)
            listing.notes.append(
                f"Left out {len(gone)} of {len(table.rows)} rows, {reason} "
                f"({some(dict.fromkeys(names[row] for row in gone), 3)})."
            )

    for column, wanted in _filters(table, listing, source).items():
        others = (i for i, text in enumerate(table.texts(column)) if text not in wanted)
        leave_out(others, f"whose {column} is not {' or '.join(sorted(wanted))}")
    if source.folds is not None:
        confounds = [named_column(table, listing, "confounds", name) for name in source.confounds]
        for column in [listing.column, *confounds]:
            texts = table.texts(column)
            is_label = column == listing.column and listing.outcome == "label"
            is_class = (
                is_label and na_may_be_a_class and _na_is_a_class([texts[row] for row in kept])
            )
            missing = [blank for blank in UNKNOWN if not (is_class and blank == "na")]
            rows = (i for i, text in enumerate(texts) if text.casefold() in missing)
            leave_out(rows, f"whose {column} is missing")
    listing.kept = kept
    return table.take(kept)


def find_column(table: Table, listing: Listing, name: str) -> str | None:
    """``subject``, ``label`` and ``target`` also stand for the columns that play those parts."""
    parts = {listing.outcome: [listing.column], "subject": [listing.people or "", *SUBJECT_COLUMNS]}
    return table.find(name, *filter(None, parts.get(column_key(name), [])))


def named_column(table: Table, listing: Listing, key: str, name: str) -> str:
    if column := find_column(table, listing, name):
        return column
    raise InputError(
        f"{table.path}: {key} needs the column {name!r}, but the columns are "
        f"{some(filter(None, table.columns), 30)}."
    )


def _filters(table: Table, listing: Listing, source: Source) -> Mapping[str, set[str]]:
    """For each column, the cells to keep. New maps take only the filters that suit them."""
    filters = {}
    for name, values in source.only.items():
        if source.is_new and not find_column(table, listing, name):
            continue
        column = named_column(table, listing, "only", name)
        cells = set(table.texts(column))
        found = {value: _matching(value, cells) for value in values}
        if not source.is_new and (absent := [value for value in values if not found[value]]):
            raise InputError(
                f"{table.path}: only asks for {some(absent)}, but {column} holds "
                f"{some(sorted(cells), 30)}."
            )
        if wanted := set().union(*found.values()):
            filters[column] = wanted
    return filters


def _matching(value: str, cells: set[str]) -> set[str]:
    """As it is typed; or else in another case, or as the same number."""

    def plain(text: str) -> str | float:
        return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else text.casefold()

    return {value} & cells or {cell for cell in cells if plain(cell) == plain(value)}


def _na_is_a_class(labels: list[str]) -> bool:
    """R writes a missing label so, but it is also negative affect. Classes are not rare."""
    counts = Counter(map(str.casefold, labels))
    others = [count for label, count in counts.items() if label not in UNKNOWN]
    return 2 * counts["na"] >= min(others, default=0)
