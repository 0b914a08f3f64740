"""Naming the concepts of conditions and tasks that a model never saw, in people it never saw.

Each map is scored by the area under the ROC curve over concepts. An ontology's structure alone
scores well on that, so baselines that use no map always stand beside it.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from scipy.stats import t as student
from sklearn.linear_model import RidgeCV

from cogstruct.concepts.candidates import build, topic_counts
from cogstruct.evaluation.design import Design
from cogstruct.folds import inner_splits
from cogstruct.linear.decoder import Scaler, row_space
from cogstruct.space.stack import Stack
from cogstruct.training import Training

# Of many conditions, each meets only some folds' people, so that all take about this many fits.
FITS_PER_LEVEL = 36
RIDGES = (0.01, 0.1, 1.0, 10.0, 100.0)
USE_MAPS = ("concept model", "ridge")
COLUMNS = ["held_out", "name", "method", "auc", "n_maps"]


def fold_scores(
    design: Design, stack: Stack, fold: str, tasks: np.ndarray | None, **settings: Any
) -> Iterator[tuple[str, str, str, float, int]]:
    """Rows of ``COLUMNS``, for the conditions and tasks whose turn falls on this fold's people."""
    ontology = settings["options"]["ontology"]
    levels = {"condition": design.outcome}
    if tasks is not None and len(set(tasks)) < len(set(design.outcome)):
        levels["task"] = tasks
    present = ontology.loc[design.outcome].to_numpy()
    scorable = present.any(axis=1) & ~present.all(axis=1)
    for level, names in levels.items():
        for name in _turn(np.unique(names), int(fold), design.folds.max()):
            test = np.flatnonzero((names == name) & (design.folds == int(fold)) & scorable)
            unseen = np.isin(design.outcome, design.outcome[names == name])
            train = np.flatnonzero(~unseen & (design.folds != int(fold)))
            if not len(test) or len(set(design.outcome[train])) < 2:
                continue
            training, view = design.training(stack, train, **settings)
            guesses = _from_maps(training, view.take(test), present[train])
            guesses["concept frequencies"] = present[train].mean(axis=0)
            if level == "condition" and "task" in levels:
                siblings = train[np.isin(levels["task"][train], levels["task"][test])]
                guesses["other conditions of the task"] = present[
                    siblings if len(siblings) else train
                ].mean(axis=0)
            for method, guess in guesses.items():
                yield level, str(name), method, float(auc(guess, present[test]).mean()), len(test)


def concept_table(rows: list[tuple[str, str, str, float, int]]) -> pd.DataFrame:
    """The mean over held-out conditions or tasks. Those, not people, set its 95% interval."""
    scores = pd.DataFrame(rows, columns=COLUMNS).astype({"auc": float, "n_maps": int})
    scores["total"] = scores["auc"] * scores["n_maps"]
    sums = scores.groupby(["held_out", "method", "name"], sort=False)[["total", "n_maps"]].sum()
    each = (sums["total"] / sums["n_maps"]).groupby(["held_out", "method"], sort=False)
    table = (
        each.agg(auc="mean", se="sem", n="size")
        .reset_index()
        .sort_values("held_out", kind="stable")
    )
    reach = table.pop("se") * student.ppf(0.975, table["n"] - 1)
    return table.assign(
        low=(table["auc"] - reach).clip(0, 1),
        high=(table["auc"] + reach).clip(0, 1),
        uses_maps=table["method"].isin(USE_MAPS).astype(int),
    )


def auc(guesses: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each map, the chance that one of its concepts is ranked above another concept."""
    ranks, n = rankdata(np.round(guesses, 9), axis=-1), present.sum(axis=1)
    return (np.sum(ranks * present, axis=1) - n * (n + 1) / 2) / (n * (present.shape[1] - n))


def _turn(names: np.ndarray, fold: int, n_folds: int) -> np.ndarray:
    return names[(np.arange(len(names)) + fold) % n_folds < ceil(FITS_PER_LEVEL / len(names))]


def _from_maps(training: Training, new: np.ndarray, present: np.ndarray) -> dict[str, np.ndarray]:
    model = build(replace(training, n_topics=topic_counts(training)[-1]))
    splits, ridges = inner_splits(training.outcome, training.subjects, 3, training.seed), []
    for scaling in ("voxels", "maps+voxels"):
        scaler = Scaler(training.values, scaling)
        coordinates, basis = row_space(scaler(training.values))
        ridge = RidgeCV(RIDGES, scoring="neg_mean_squared_error", cv=splits).fit(
            coordinates, present
        )
        ridges.append((ridge.best_score_, ridge.predict(scaler(new) @ basis.T)))
    return {
        "concept model": model.predict_concepts(new),
        "ridge": max(ridges, key=lambda r: r[0])[1],
    }
