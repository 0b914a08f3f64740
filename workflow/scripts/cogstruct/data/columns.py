"""Which columns of a feature table measure the brain. Any other could give the answer away."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import groupby

from cogstruct.data.listing import SUBJECT_COLUMNS, Listing, some
from cogstruct.data.tables import NUMBER, Table, column_key
from cogstruct.errors import InputError

ROLES = {"image", "label", "target", "task", "", "unnamed:_0", *SUBJECT_COLUMNS}
COVARIATES = {"age", "sex", "gender", "group", "site", "session", "ses", "run", "id", "index"}
BRAIN_WORD = re.compile(
    r"ica?|comp(onent)?|parcel|roi|region|net(works?)?|node|edge|voxel|vertex|lh|rh|ctx"
    r"|thick(ness)?|vol|cortex|gyrus|sulcus|insula|amygdala|hippocampus|thalamus|caudate|putamen"
    r"|pallidum|accumbens|striatum|cerebellum|vermis|brainstem|precuneus|cuneus|cingulate|fusiform"
    r"|precentral|postcentral|frontal|parietal|temporal|occipital|[dv][lm]pfc|mpfc|ofc|pcc|tpj"
)
OTHER_WORD = re.compile(
    r"rt|fd|dvars|motion|rot|trans|age|iq|score|rating|accuracy|item|q|trials?|hand|grip|time|n"
)
SIDE = re.compile(r"^(?:[lr]|left|right)[\W_]|[\W_](?:[lr]|left|right)$", re.IGNORECASE)
MIN_SERIES = 3


def feature_columns(
    listing: Listing, subject: str | None, asked: Sequence[str] | None
) -> list[str]:
    """In the table's order. Raises where neither `asked` nor the names settle it."""
    table = listing.table
    assert table is not None
    roles = ROLES | {column_key(listing.column), column_key(subject or "")}
    others = [name for name in table.columns if column_key(name) not in roles]
    # A feature whose cells have units or stray signs is kept, so that its rows are refused.
    usable = [n for n in others if column_key(n) not in COVARIATES and _has_numbers(table, n)]
    clear = _named_as_features(usable, listing.column)
    usable = [name for name in usable if name in clear or _is_numeric(table, name)]
    if asked:
        offered = set(usable)
        chosen = set().union(*(_matching(table, part, offered, roles) for part in asked))
    elif odd := [name for name in usable if name not in clear]:
        raise InputError(_unclear(table, odd, usable, clear))
    else:
        chosen = clear
    if left_out := sorted(set(others) - chosen):
        listing.notes.append(f"These columns are no features and were left out: {some(left_out)}.")
    return [name for name in others if name in chosen]


def _named_as_features(names: list[str], outcome: str) -> set[str]:
    """Those with a word for the brain, regions by side, and a numbered series that stands alone."""
    brain, series = set(), {}
    for name in names:
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
        if any(map(OTHER_WORD.fullmatch, words)) or outcome.casefold() in words:
            continue
        if any(map(BRAIN_WORD.fullmatch, words)):
            brain.add(name)
        side = SIDE.search(name)
        series[name] = ("side", side[0]) if side else ("number", re.sub(r"\d+", "#", name))
    sizes = Counter(series.values())
    long = {key for key, size in sizes.items() if size >= MIN_SERIES}
    known = long & {series[name] for name in brain}
    if not known and ((len(long) == 1 and not brain) or all(kind == "side" for kind, _ in long)):
        known = long
    return brain | {name for name, key in series.items() if key in known}


def _matching(table: Table, part: str, usable: set[str], roles: set[str]) -> set[str]:
    if part == "all":
        return usable
    if name := table.find(part):
        if column_key(name) in roles:
            raise InputError(f"columns: {name!r} describes the maps, and cannot be a feature.")
        return {name}
    for colon in re.finditer(":", part):
        first, last = table.find(part[: colon.start()]), table.find(part[colon.end() :])
        if first and last:
            low, high = sorted((table.positions[first], table.positions[last]))
            return usable.intersection(table.columns[low : high + 1])
    if found := {name for name in usable if fnmatchcase(name, part)}:
        return found
    raise InputError(
        f"{table.path}: columns has {part!r}, which matches no column of numbers among "
        f"{some(table.columns)}. Give names, patterns such as ic*, or FIRST:LAST."
    )


def _unclear(table: Table, odd: list[str], usable: list[str], clear: set[str]) -> str:
    runs = [list(run) for is_clear, run in groupby(usable, clear.__contains__) if is_clear]
    ranges = ",".join(":".join(dict.fromkeys((run[0], run[-1]))) for run in runs)
    remedy = (
        f"To leave them out, give {shlex.quote(f'columns={ranges}')} ; to use them, columns=all ."
        if runs
        else "Name the features, as in columns=FIRST:LAST. If all of them are, give columns=all ."
    )
    return f"{table.path}: the names do not show whether {some(odd)} measure the brain. {remedy}"


def _has_numbers(table: Table, column: str) -> bool:
    return any(NUMBER.match(text.lstrip("'−$€£( ")) for text in table.texts(column))


def _is_numeric(table: Table, column: str) -> bool:
    """Dates, times and words such as 3T are not."""
    return any(NUMBER.fullmatch(text.lstrip("'−")) for text in table.texts(column))
