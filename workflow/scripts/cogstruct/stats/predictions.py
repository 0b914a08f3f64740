"""The trials, laid out as predictions.tsv, tuning.tsv and fits.tsv."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cogstruct.validation.design import Design
from cogstruct.validation.selection import FoldTrials, Judged
from cogstruct.validation.trials import Trial


def prediction_table(judged: Sequence[Judged], design: Design) -> pd.DataFrame:
    """Its column ``unit`` is for the intervals, and is not written."""
    parts, images = [], design.columns["image"].to_numpy()
    for fold, trial, tuned, selected in judged:
        if not (tuned and trial.response):
            continue
        rows = design.held_out_rows(fold.fold)
        columns = {
            "image": images[rows],
            "subject": design.subjects[rows],
            "unit": design.units[rows],
            "fold": fold.fold,
            "model": fold.model,
            "n_topics": trial.n_topics,
            "selected": int(selected),
            "truth": design.outcome[rows],
            "predicted": trial.response.predicted,
        }
        parts.append(_whole(pd.DataFrame(columns | trial.response.held_out_columns())))
    return pd.concat(parts, ignore_index=True)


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
