"""What ``Decoder.fit`` is given, as the table that a run would read."""

import warnings
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cogstruct.config.settings import split_list
from cogstruct.data.given import as_numbers, as_table, image_table
from cogstruct.data.listing import SUBJECT_COLUMNS, SUBJECT_IN_PATH
from cogstruct.data.source import Source
from cogstruct.data.table import Table, column_key
from cogstruct.errors import InputError, some


def outcome_kind(kinds: tuple[str, ...], declared: str | None, y: Any) -> str:
    """Whole numbers may be codes of classes or scores, and are never guessed at."""
    if declared and declared not in kinds:
        raise InputError(
            f"outcome is {declared!r}, but this model predicts a {' or '.join(kinds)}."
        )
    if declared or len(kinds) == 1:
        return declared or kinds[0]
    if (column := column_key(str(getattr(y, "name", "")))) in kinds:
        return column
    values = np.array(pd.Series(np.ravel(np.asarray(y, object))).dropna().tolist())
    if values.dtype.kind not in "iuf":
        return "label"
    if (values % 1 > 0).any():
        return "target"
    raise InputError(
        "y holds whole numbers, which may be classes or scores. Say which, with "
        'Decoder(outcome="label") or Decoder(outcome="target").'
    )


def own_labels(y: Any, texts: pd.Series, rows: pd.Series) -> np.ndarray:
    """A table holds labels as ``texts``, but a caller expects its own back."""
    labels = np.array(np.ravel(np.asarray(y, object))[rows].tolist())
    if labels.dtype.kind not in "Ubiuf" or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise InputError("Labels are text or whole numbers. Convert these with astype(str).")
    if len(classes := np.unique(labels)) != texts.nunique():
        raise InputError(
            f"Some of the labels {some(classes.tolist())} look alike. Spell them alike."
        )
    return labels


def source_of(
    X: Any, y: Any, groups: Any, kind: str, columns: Any, confounds: Any, ontology: Any, **keys: Any
) -> Source:
    columns = None if columns is None else list(map(str, split_list(columns)))
    confounds = [] if confounds is None else list(map(str, split_list(confounds)))
    keys["mesh"] = as_names(keys["mesh"])
    is_features = isinstance(X, pd.DataFrame) and (
        "image" not in map(column_key, map(str, X)) or columns or keys["atlas"] is not None
    )
    frame = as_numbers(X) if is_features else image_table(X)
    given = {kind: y} | ({} if groups is None else {"subject": groups})
    _check_alignment(len(frame), X=X, y=y, **({} if groups is None else {"groups": groups}))
    # Left under their own names, the outcome and the people could be taken for features.
    taken = [
        name
        for name, column in frame.items()
        if column_key(str(name)) in given
        or (name != "image" and any(name == getattr(v, "name", None) for v in given.values()))
        or (is_features and any(column.tolist() == np.ravel(v).tolist() for v in given.values()))
    ]
    named = [*confounds, keys["family"], keys["center"], keys["study"]]
    taken = [name for name in taken if column_key(str(name)) in given or name not in named]
    table = as_table(frame.drop(columns=taken).assign(**{k: np.ravel(v) for k, v in given.items()}))
    return Source(
        **{"features" if is_features else "maps": table, kind: kind},
        subject=_people_in(table) if groups is None else "subject",
        columns=columns,
        confounds=confounds,
        ontology=as_table(_with_labels(ontology)),
        **keys,
    )


def as_names(paths: Any) -> list[str] | None:
    """One path, several, or several in one text."""
    if paths is None:
        return None
    listed = [paths] if isinstance(paths, PathLike) else split_list(paths)
    if not np.iterable(listed):
        raise InputError(
            f"mesh is a {type(paths).__name__}. Give its files; or, for a template, none."
        )
    return list(map(str, listed))


def _check_alignment(n_maps: int, X: Any, **given: Any) -> None:
    for name, values in given.items():
        if np.shape(values) not in ((n_maps,), (n_maps, 1)):
            raise InputError(
                f"There are {n_maps} maps, but {name} has the shape {np.shape(values)}. Give one "
                "value for each map, where each volume of a 4-D image is a map."
            )
    indexes = [v.index for v in (X, *given.values()) if isinstance(v, pd.Series | pd.DataFrame)]
    if any(set(one) == set(indexes[0]) and not one.equals(indexes[0]) for one in indexes):
        raise InputError(
            "X, y and groups have one index, but in different orders. Sort them alike; or, to pair "
            "them by position, give lists."
        )


def _people_in(table: Table) -> str | None:
    """Without ``groups``: the table's own column, or sub-* in the paths, as in a run."""
    paths = table.texts(column) if (column := table.find("image")) else [""]
    if table.find(*SUBJECT_COLUMNS) or all(map(SUBJECT_IN_PATH.search, paths)):
        return None
    warnings.warn(
        "No groups were given, so each map counts as another person. If people repeat, the "
        "settings and probabilities will be too confident: give groups=subjects.",
        stacklevel=5,
    )
    return "none"


def _with_labels(ontology: Any) -> Any:
    """A matrix of nothing but numbers has its labels in its index, as the estimators take it."""
    is_matrix = isinstance(ontology, pd.DataFrame) and all(map(is_numeric_dtype, ontology.dtypes))
    return ontology.rename_axis("label") if is_matrix and "label" not in ontology else ontology
