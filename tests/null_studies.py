"""Simulated studies in which people repeat, for checking error rates through cross-validation."""

import numpy as np
import pandas as pd

from cogstruct.data.stack import Stack
from cogstruct.models.folds import as_splits, assign_folds
from cogstruct.spaces.features import Features

N_PEOPLE, N_VOXELS = 30, 40


def study(rng, design, signal=0.0, n_people=N_PEOPLE):
    """Values, outcome and subjects. ``design`` says where the outcome varies, and its kind."""
    people = np.repeat(np.arange(n_people), 4)
    effect = {
        "within": np.tile([0, 1], 2 * n_people),
        "between": people % 2,
        "target": rng.normal(size=n_people)[people],
        "rare": people % 5 == 0,
        "visits": rng.normal(size=n_people)[people] + 0.3 * rng.normal(size=len(people)),
        "group by visit": 2 * (people % 3 == 0) + np.tile([0, 1], 2 * n_people),
    }[design]
    values = rng.normal(size=(n_people, N_VOXELS))[people] + rng.normal(
        size=(len(people), N_VOXELS)
    )
    values[:, :10] += signal * effect[:, None]
    return values, effect if effect.dtype == float else np.array([*"abcd"])[1 * effect], people


def kind_of(outcome):
    return "target" if outcome.dtype.kind == "f" else "label"


def ridge(values, outcome):
    """A fitted decoder, as a function of new values."""
    target = outcome if outcome.dtype.kind == "f" else (outcome == "b") - 0.5
    mean = values.mean(axis=0)
    centred = values - mean
    weights = np.linalg.solve(centred.T @ centred + 100 * np.eye(N_VOXELS), centred.T @ target)

    def predict(new):
        response = (new - mean) @ weights + target.mean()
        return response if outcome.dtype.kind == "f" else np.where(response > 0, "b", "a")

    return predict


def cross_validated(values, outcome, people, seed):
    """Rows as in predictions.tsv, and each fold's decoder."""
    folds, predicted, decoders = (
        assign_folds(outcome, kind_of(outcome), people, 5, seed),
        outcome.copy(),
        [],
    )
    for train, test in as_splits(folds):
        decoders.append(ridge(values[train], outcome[train]))
        predicted[test] = decoders[-1](values[test])
    rows = pd.DataFrame({"unit": people, "fold": folds, "truth": outcome, "predicted": predicted})
    rows = rows.assign(image=rows.index, model="bsl", n_topics=pd.NA, selected=1)
    extra = {"low": -1.0, "high": 1.0} if outcome.dtype.kind == "f" else {"confidence": 0.5}
    return rows.assign(**extra), decoders


def feature_stack(values):
    return Stack(values, Features([f"roi{i}" for i in range(values.shape[1])]))
