"""Read a table with a row per map and a column per parcel or component."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cogstruct.data.table import Table
from cogstruct.errors import InputError, some


def read_features(table: Table, names: Sequence[str]) -> np.ndarray:
    """The values in the columns `names`, in that order."""
    typed = {name for name, count in Counter(table.columns).items() if count == 1}
    columns = {name: name if name in typed else table.find(name) for name in names}
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(f"{table.path}: the model needs the columns {some(absent)}. Add them.")
    problems: list[str] = []
    values = feature_values(table, [column for column in columns.values() if column], problems)
    if problems:
        raise InputError(*problems)
    return values


def feature_values(table: Table, columns: list[str], problems: list[str]) -> np.ndarray:
    with np.errstate(over="ignore"):
        values = table.numbers(columns, problems).astype(np.float32)
    for row, column in np.argwhere(np.isinf(values)):
        problems.append(f"{table.place(row)}: {columns[column]} is beyond 3e38. Rescale it.")
    return values
