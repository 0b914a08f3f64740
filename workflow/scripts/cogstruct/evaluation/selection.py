"""Which trials count: a setting per topic count, and a topic count per fold."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cogstruct import archive


def gather(files: Iterable[str], literal: bool) -> pd.DataFrame:
    """A row per trial, with ``tuned`` (best at its topic count) and ``selected`` (best of all)."""
    trials = pd.DataFrame([trial for file in files for trial in archive.load(file)])
    trials["n_topics"] = trials["n_topics"].astype("Int64")
    merit = _mean_over_folds(trials) if literal else _validation(trials)
    for flag, within in {"tuned": ["n_topics"], "selected": []}.items():
        groups = [trials[column] for column in ("model", "fold", *within)]
        trials[flag] = trials.index.isin(merit.groupby(groups, dropna=False).idxmax())
    return trials


def overall_choice(trials: pd.DataFrame, near: int | None = None) -> dict[str, Any]:
    """One model's best candidate over all folds; ``near`` keeps to the closest topic count."""
    if near is not None:
        distance = (trials["n_topics"] - near).abs()
        trials = trials[distance == distance.min()]
    merit = _mean_over_folds(trials)
    best = trials.loc[merit.idxmax()]
    spreads = trials["spread"][_candidate(trials) == _candidate(trials)[best.name]].dropna()
    return {
        "n_topics": None if pd.isna(best["n_topics"]) else int(best["n_topics"]),
        "settings": best["settings"],
        "spread": float(np.exp(np.log(spreads.astype(float)).mean())) if len(spreads) else None,
    }


def _candidate(trials: pd.DataFrame) -> pd.Series:
    return trials.groupby(["model", "n_topics", "settings"], dropna=False).ngroup()


def _mean_over_folds(trials: pd.DataFrame) -> pd.Series:
    return _validation(trials).groupby(_candidate(trials)).transform("mean")


def _validation(trials: pd.DataFrame) -> pd.Series:
    """A model that tunes itself has one candidate, and no score for it."""
    return trials["validation"].fillna(0)
