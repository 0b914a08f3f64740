"""Naming the concepts of conditions and tasks that a model never saw, in people it never saw.

Each map is scored by the area under the ROC curve over concepts. An ontology's structure alone
scores well on that, so baselines that use no map always stand beside it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.stats import rankdata
from scipy.stats import t as student
from sklearn.preprocessing import KernelCenterer

from cogstruct.data.stack import Stack
from cogstruct.models.folds import Splits
from cogstruct.models.registry import MODELS
from cogstruct.models.scaling import Scaler
from cogstruct.models.training import Training
from cogstruct.validation.design import Design
from cogstruct.validation.trials import Learner, Trial
from cogstruct.validation.tuning import Search
from cogstruct.validation.view import View

# Of many conditions, each meets only some folds' people, so that all take about this many fits.
FITS_PER_LEVEL = 36
RIDGES = (0.01, 0.1, 1.0, 10.0, 100.0)
FREQUENCIES, SIBLINGS = "concept frequencies", "other conditions of the task"
COLUMNS = ["held_out", "name", "method", "auc", "n_maps"]


def fold_scores(
    model: str, design: Design, stack: Stack, fold: str, search: Search, only: str | None = None
) -> Iterator[tuple[str, str, str, float, int]]:
    """Rows of ``COLUMNS``, for the conditions and tasks whose turn falls on this fold's people.

    ``only`` keeps to the level "condition" or "task".
    """
    ontology, tasks, held_out = search.ontology, design.tasks, design.folds == fold
    assert ontology is not None
    levels = {"condition": design.outcome}
    if tasks is not None and len(set(tasks)) < len(set(design.outcome)):
        levels["task"] = tasks
    present = ontology.loc[design.outcome].to_numpy()
    scorable = present.any(axis=1) & ~present.all(axis=1)
    for level in [only] if only else levels:
        names = levels[level]
        for name in _turn(np.unique(names), design.splits.index(fold) + 1, len(design.splits)):
            test = np.flatnonzero((names == name) & held_out & scorable)
            unseen = np.isin(design.outcome, design.outcome[names == name])
            train = np.flatnonzero(~unseen & ~held_out)
            if not len(test) or len(set(design.outcome[train])) < 2:
                continue
            view, splits = View(design, stack, train), design.inner_splits(train, 3, search.seed)
            # A person's maps are centred together, of whichever conditions.
            new = view.take(rows := np.flatnonzero(held_out))[np.isin(rows, test)]
            guesses = _from_maps(model, search.training(view), splits, new, present[train])
            guesses[FREQUENCIES] = present[train].mean(axis=0)
            if level == "condition" and "task" in levels:
                siblings = train[np.isin(levels["task"][train], levels["task"][test])]
                guesses[SIBLINGS] = present[siblings if len(siblings) else train].mean(axis=0)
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
        uses_maps=(~table["method"].isin([FREQUENCIES, SIBLINGS])).astype(int),
    )


def auc(guesses: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each map, the chance that one of its concepts is ranked above another concept."""
    ranks, n = rankdata(np.round(guesses, 9), axis=-1), present.sum(axis=1)
    return (np.sum(ranks * present, axis=1) - n * (n + 1) / 2) / (n * (present.shape[1] - n))


def _turn(names: np.ndarray, fold: int, n_folds: int) -> np.ndarray:
    return names[(np.arange(len(names)) + fold) % n_folds < ceil(FITS_PER_LEVEL / len(names))]


def _from_maps(
    model: str, training: Training, splits: Splits, new: np.ndarray, present: np.ndarray
) -> dict[str, np.ndarray]:
    predictor = Learner.named(model).fit(replace(training, concepts_only=True), Trial()).predictor
    return {
        MODELS[model].title.lower(): predictor.concepts(new),
        "ridge": ridge_guesses(training.values, present, splits, new),
    }


def ridge_guesses(
    values: np.ndarray, present: np.ndarray, splits: Splits, new: np.ndarray
) -> np.ndarray:
    """With the scaling and the penalty that leave the least squared error on ``splits``."""
    found = []
    for scaling in ("voxels", "maps+voxels"):
        scaler = Scaler(values, scaling)
        scaled = scaler(values)
        gram = (scaled @ scaled.T).astype(float)
        errors = np.zeros(len(RIDGES))
        for known, left_out in splits:
            kernels = gram[np.ix_(known, known)], gram[np.ix_(left_out, known)]
            guesses = _kernel_ridge(*kernels, present[known], RIDGES)
            errors += np.mean((guesses - present[left_out]) ** 2, axis=(1, 2))
        found.append((errors.min(), gram, scaler(new) @ scaled.T, RIDGES[errors.argmin()]))
    _, gram, across, penalty = min(found, key=lambda one: one[0])
    return _kernel_ridge(gram, across, present, [penalty])[0]


def _kernel_ridge(
    gram: np.ndarray, across: np.ndarray, truth: np.ndarray, penalties: Sequence[float]
) -> np.ndarray:
    """Penalties × new maps × concepts, with an intercept."""
    centre, mean = KernelCenterer().fit(gram), truth.mean(axis=0)
    gram, across, eye = centre.transform(gram), centre.transform(across), np.eye(len(gram))
    factors = (cho_factor(gram + penalty * eye) for penalty in penalties)
    return np.array([across @ cho_solve(factor, truth - mean) + mean for factor in factors])
