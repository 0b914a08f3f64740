"""From what ``Decoder.fit`` is given to an audited study, and the settings that suit it."""

import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cogstruct.audit.inspection import audit
from cogstruct.audit.study import Study
from cogstruct.config.settings import PARTS, Settings, split_list
from cogstruct.data.given import as_table, image_table
from cogstruct.data.listing import SUBJECT_COLUMNS, SUBJECT_IN_PATH
from cogstruct.data.ontology import read_ontology
from cogstruct.data.source import Source
from cogstruct.data.spreadsheet import column_key
from cogstruct.data.stack import read_stacks
from cogstruct.errors import InputError
from cogstruct.models.foreign import fit_estimator, is_calibrated, outcomes_of
from cogstruct.models.registry import MODELS
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.trials import Learner, Trial, best
from cogstruct.validation.tuning import Search, Tuning
from cogstruct.validation.voxel_size import chosen_stack, sweep

SOURCE_KEYS = ("ontology", "mask", "atlas", "atlas_labels", "columns")


class Tuned(NamedTuple):
    study: Study
    tuning: Tuning
    learner: Learner
    choice: Trial


def tuned(
    X: Any, y: Any, groups: Any, model: Any, outcome: str | None, options: Any, **keys: Any
) -> Tuned:
    given = {key: keys.pop(key) for key in SOURCE_KEYS}
    given["ontology"] = as_table(_with_labels(given["ontology"]))
    settings, name = Settings.parse(keys, "parameter"), model if isinstance(model, str) else None
    learner, kind = _learner(model), _kind(model, outcome, y)
    search = Search(**settings.search(name), options=_options(name, options))
    study = audit(_source(X, y, groups, kind, settings, **given))
    design = Design.of(study)
    if kind == "label" and (labels := _numeric_labels(y)) is not None:
        design = replace(design, outcome=labels[study.table["row"]])
    if given["ontology"] is not None:
        ontology = read_ontology(given["ontology"], study.table["label"])
        as_given = dict(zip(study.table["label"], design.outcome, strict=True))
        search = replace(search, ontology=ontology.rename(as_given))
    with TemporaryDirectory() as folder:
        study.maps.write_stacks(Path(folder), **settings.resampling())
        stack, *others = stacks = read_stacks(folder)
        if name and MODELS[name].regions and stack.space.lattice is None:
            raise InputError(f"{name} needs voxels, and cannot run on a feature table.")
        if others:
            stack = chosen_stack(stacks, sweep(design, stacks, ALL, search))
        tuning = Tuning(design, stack, ALL, search)
    return Tuned(study, tuning, learner, best(tuning.validated(learner, name)))


def _learner(model: Any) -> Learner:
    if isinstance(model, str) and model in MODELS:
        return Learner.named(model)
    if not outcomes_of(model):
        raise InputError(
            f"The model is {model!r}. Give one of {', '.join(MODELS)}, or a scikit-learn "
            "classifier or regressor."
        )
    if getattr(model, "mask", None) is not None:
        raise InputError("The Decoder makes the estimator's mask. Give yours as Decoder(mask=...).")
    calibrated = is_calibrated(model)
    return Learner(
        lambda training: iter([({}, fit_estimator(model, training))]), calibrated, calibrated
    )


def _options(name: str | None, options: Any) -> dict[str, Any]:
    if name in PARTS:
        return PARTS[name].parse(options or {}, "option").model_dump()
    if options:
        raise InputError(f"Of the models, only {' and '.join(PARTS)} take options.")
    return {}


def _kind(model: Any, declared: str | None, y: Any) -> str:
    """Whole numbers may be codes of classes or scores, and are never guessed at."""
    kinds = outcomes_of(model)
    if declared and declared not in kinds:
        raise InputError(
            f"outcome is {declared!r}, but this model predicts a {' or '.join(kinds)}."
        )
    if declared or len(kinds) == 1:
        return declared or kinds[0]
    if (column := column_key(str(getattr(y, "name", "")))) in kinds:
        return column
    values = np.array(np.ravel(y).tolist())
    if values.dtype.kind not in "iuf":
        return "label"
    if (values % 1 > 0).any():
        return "target"
    raise InputError(
        "y holds whole numbers, which may be classes or scores. Say which, with "
        'Decoder(outcome="label") or Decoder(outcome="target").'
    )


def _with_labels(ontology: Any) -> Any:
    """A matrix of nothing but numbers has its labels in its index, as the estimators take it."""
    is_matrix = isinstance(ontology, pd.DataFrame) and all(map(is_numeric_dtype, ontology.dtypes))
    return ontology.rename_axis("label") if is_matrix and "label" not in ontology else ontology


def _numeric_labels(y: Any) -> np.ndarray | None:
    """A table holds labels as text, but a caller expects its own back."""
    labels = np.array(np.ravel(y).tolist())
    return labels if labels.dtype.kind in "biuf" and not (labels % 1).any() else None


def _source(X: Any, y: Any, groups: Any, kind: str, settings: Settings, **given: Any) -> Source:
    given["columns"] = split_list(given["columns"])
    is_features = isinstance(X, pd.DataFrame) and (
        "image" not in map(column_key, map(str, X))
        or given["columns"]
        or given["atlas"] is not None
    )
    table = X if is_features else image_table(X)
    for name, values in {"y": y, "groups": groups}.items():
        if values is not None and np.shape(values) not in ((len(table),), (len(table), 1)):
            raise InputError(
                f"There are {len(table)} maps, but {name} has the shape {np.shape(values)}. Give "
                "one value for each map, where each volume of a 4-D image is a map."
            )
    if y is None:
        raise InputError("y is None. Give the label or target of each map.")
    added = {kind: np.ravel(y)} | ({} if groups is None else {"subject": np.ravel(groups)})
    table = table.drop(columns=[c for c in table if column_key(str(c)) in added]).assign(**added)
    return Source(
        **{"features" if is_features else "maps": as_table(table), kind: kind},
        subject="subject" if "subject" in added else _people_in(table),
        zeros=settings.zeros,
        folds=settings.inner_folds,
        **given,
    )


def _people_in(table: pd.DataFrame) -> str | None:
    """Without ``groups``: the table's own column, or sub-* in the paths, as in a run."""
    columns = {column_key(str(name)) for name in [*table, *table.index.names]}
    paths = table.get("image", [None])
    if columns & set(SUBJECT_COLUMNS) or all(SUBJECT_IN_PATH.search(str(path)) for path in paths):
        return None
    warnings.warn(
        "No groups were given, so each map counts as another person. If people repeat, the "
        "settings and probabilities will be too confident: give groups=subjects.",
        stacklevel=5,
    )
    return "none"
