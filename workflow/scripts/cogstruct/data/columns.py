"""Which columns of a feature table measure the brain. Any other could give the answer away."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import groupby

from cogstruct.data.covariates import words_in
from cogstruct.data.listing import SUBJECT_COLUMNS, Listing
from cogstruct.data.source import Source
from cogstruct.data.table import NUMBER, Table, column_key
from cogstruct.errors import InputError, some

ROLES = {"image", "label", "target", "task", "", "unnamed:_0", *SUBJECT_COLUMNS}
COVARIATES = {
    *("age", "sex", "gender", "group", "site", "study", "family"),
    *("session", "ses", "run", "id", "index"),
}
BRAIN_WORD = re.compile(
    r"ica?|parcel|roi|region|node|edge|voxel|vertex|lh|rh|ctx|dmn|lobe|pole|superior|inferior"
    r"|thick(ness)?|vol|cortex|gyrus|sulcus|insula|amygdala|hippocampus|thalamus|caudate|putamen"
    r"|pallidum|accumbens|striatum|cerebellum|vermis|brainstem|precuneus|cuneus|cingulate|fusiform"
    r"|precentral|postcentral|frontal|parietal|occipital|[dv][lm]pfc|mpfc|ofc|pcc|tpj"
)
# These need a number or a side: reading_comp and temporal_discounting are behaviour.
DOUBTFUL_WORD = re.compile(r"comp(onent)?|net(works?)?|temporal")
OTHER_WORD = re.compile(
    r"rt|fd|dvars|motion|rot|trans|age|iq|score|rating|accuracy|item|q|trials?|hand|grip|time|n"
)
SIDE = re.compile(r"^(?:[lr]|left|right)[\W_]|[\W_](?:[lr]|left|right)$", re.IGNORECASE)
MIN_SERIES = 3
MIN_PAIRS = 10  # Fewer by side may as well be the two hands' scores.


def feature_columns(listing: Listing, source: Source) -> list[str]:
    """In the table's order. Raises where neither `columns` nor the names settle it."""
    table = listing.table
    assert table is not None
    named = [listing.column, source.subject or "", *listing.confounds, *listing.factors.values()]
    roles, asked = ROLES | set(map(column_key, [*named, *source.only])), source.columns
    others = [name for name in table.columns if column_key(name) not in roles]
    # A feature whose cells have units or stray signs is kept, so that its rows are refused.
    usable = [n for n in others if column_key(n) not in COVARIATES and _has_numbers(table, n)]
    clear = named_as_features(usable, listing.column)
    usable = [name for name in usable if name in clear or _is_numeric(table, name)]
    if asked:
        offered, parts = set(usable), _whole_names(asked, table.columns)
        chosen = set().union(*(_matching(table, part, offered, roles) for part in parts))
    elif odd := [name for name in usable if name not in clear]:
        raise InputError(_unclear(table, odd, usable, clear))
    else:
        chosen = clear
    if left_out := sorted(set(others) - chosen):
        listing.notes.append(f"These columns are no features and were left out: {some(left_out)}.")
    return [name for name in others if name in chosen]


def named_as_features(names: list[str], outcome: str) -> set[str]:
    """Those with a word for the brain, an atlas's pairs by side, and a lone numbered series."""
    brain = set()
    series: dict[str, set[str]] = defaultdict(set)
    sides: dict[str, set[str]] = defaultdict(set)
    for name in names:
        words = words_in(name)
        if any(map(OTHER_WORD.fullmatch, words)) or outcome.casefold() in words:
            continue
        region, stem = SIDE.sub("", name), re.sub(r"\d+", "#", name)
        if any(map(BRAIN_WORD.fullmatch, words)) or (
            any(map(DOUBTFUL_WORD.fullmatch, words)) and (region, stem) != (name, name)
        ):
            brain.add(name)
        (series[stem] if region == name else sides[region]).add(name)
    pairs = [pair for pair in sides.values() if len(pair) == 2]
    long = [members for members in series.values() if len(members) >= MIN_SERIES]
    if len(pairs) >= MIN_PAIRS:
        brain.update(*pairs)
    if not brain and len(long) == 1 and len(long[0]) > len(names) / 2:
        return long[0]
    return brain


def _whole_names(parts: Sequence[str], columns: list[str]) -> list[str]:
    """The list was cut at each comma, but some atlases have commas in their names."""
    text = ",".join(parts)
    for name in columns:
        if "," in name:
            text = text.replace(re.sub(r"\s*,\s*", ",", name), name.replace(",", "\0"))
    return [part.replace("\0", ",") for part in text.split(",")]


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
