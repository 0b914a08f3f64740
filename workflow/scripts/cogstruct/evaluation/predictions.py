"""The trials, laid out as predictions.tsv and fits.tsv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.evaluation.design import Design
from cogstruct.evaluation.responses import Z_95

TRIAL_COLUMNS = ["model", "fold", "voxel_size", "n_topics", "settings", "validation", "selected"]


def prediction_table(trials: pd.DataFrame, design: Design, images: np.ndarray) -> pd.DataFrame:
    parts = []
    for trial in trials[trials["tuned"]].to_dict("records"):
        rows, predicted = design.held_out_rows(trial["fold"]), trial["predicted"]
        if "probabilities" in trial:
            uncertainty = {"confidence": trial["probabilities"].max(axis=1)}
        else:
            reach = Z_95 * trial["sd"]
            uncertainty = {"low": predicted - reach, "high": predicted + reach}
        columns = {
            "image": images[rows],
            "subject": design.subjects[rows],
            **{key: trial[key] for key in ("fold", "model", "n_topics")},
            "selected": int(trial["selected"]),
            "truth": design.outcome[rows],
            "predicted": predicted,
        }
        parts.append(pd.DataFrame(columns | uncertainty).astype({"n_topics": "Int64"}))
    return pd.concat(parts, ignore_index=True)


def fit_table(trials: pd.DataFrame, refits: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Every fit whose predictions or maps are reported, with how it ended."""
    rows = [
        {key: trial[key] for key in TRIAL_COLUMNS} | trial["diagnostics"]
        for trial in trials[trials["tuned"]].to_dict("records")
    ]
    table = pd.DataFrame([*rows, *refits])
    whole = [
        "n_topics",
        "selected",
        "converged",
        "collapsed",
        "n_iter",
        "topics_used",
        "n_clusters",
        "structured",
    ]
    return table.astype({column: "Int64" for column in whole if column in table})


def tuning_table(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[TRIAL_COLUMNS].astype({"selected": int})
