"""The trials, laid out as predictions.tsv, tuning.tsv and fits.tsv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.stats.matching import even_weights, overlap_weights
from cogstruct.validation.design import Design
from cogstruct.validation.responses import Response
from cogstruct.validation.selection import FoldTrials, Judged
from cogstruct.validation.trials import Trial

UNWRITTEN = ["row", "unit", "setting", "positive"]  # for the scores alone


def prediction_table(judged: Sequence[Judged], design: Design) -> pd.DataFrame:
    parts = []
    for fold, trial, tuned, selected in judged:
        if tuned and trial.response:
            rows = design.held_out_rows(fold.fold)
            part = prediction_rows(design, rows, trial.response, fold.fold, fold.model)
            parts.append(_whole(part.assign(n_topics=trial.n_topics, selected=int(selected))))
    return pd.concat(parts, ignore_index=True)


def prediction_rows(
    design: Design, rows: np.ndarray, response: Response, fold: str, model: str
) -> pd.DataFrame:
    columns = {
        "row": rows,
        "image": design.columns["image"].to_numpy()[rows],
        "subject": design.subjects[rows],
        "unit": design.groups[rows],
        **({"study": design.factors["study"][rows]} if "study" in design.factors else {}),
        "fold": fold,
        "model": model,
        "n_topics": None,
        "selected": 1,
        "truth": design.outcome[rows],
        "predicted": response.predicted,
    }
    if design.positive:
        columns["positive"] = design.positive
    if design.needs_matching:
        columns["setting"] = design.settings[rows]
        if design.kind == "label":
            columns["weight"] = overlap_weights(design)[rows]
    return pd.DataFrame(columns | response.held_out_columns())


def as_written(predictions: pd.DataFrame) -> pd.DataFrame:
    if "weight" in predictions:
        each = predictions.drop_duplicates("row")
        weights = pd.Series(even_weights(each), each["row"])
        predictions = predictions.assign(weight=predictions["row"].map(weights / weights.mean()))
    return predictions.drop(columns=UNWRITTEN, errors="ignore")


def fit_table(judged: Sequence[Judged], refits: Sequence[FoldTrials]) -> pd.DataFrame:
    """Every fit whose predictions or maps are reported, with how it ended."""
    rows = [_judged_row(one) | one.trial.diagnostics for one in judged if one.tuned]
    rows += [_row(fold, trial) | trial.diagnostics for fold in refits for trial in fold.trials]
    return _whole(pd.DataFrame(rows))


def tuning_table(judged: Sequence[Judged]) -> pd.DataFrame:
    return _whole(pd.DataFrame(map(_judged_row, judged)))


def _row(fold: FoldTrials, trial: Trial) -> dict[str, Any]:
    place = {"model": fold.model, "fold": fold.fold, "voxel_size": fold.voxel_size}
    return place | dict(zip(("n_topics", "settings"), trial.candidate, strict=True))


def _judged_row(one: Judged) -> dict[str, Any]:
    return _row(one.fold, one.trial) | {
        "validation": one.trial.validation,
        "selected": one.selected,
    }


def _whole(table: pd.DataFrame) -> pd.DataFrame:
    """Switches are written as 0 and 1, and counts without a decimal point, also beside gaps."""
    switches = [name for name in table if pd.api.types.infer_dtype(table[name]) == "boolean"]
    return table.astype(dict.fromkeys([*switches, "n_topics"], "Int64"))
