"""In noise, no model is sure, whatever was taken out of the maps."""

import numpy as np
import pandas as pd
import pytest

from cogstruct import BSLClassifier
from cogstruct.data.stack import Stack
from cogstruct.spaces.voxels import Voxels
from cogstruct.validation.tuning import Search, Tuning
from confounded_studies import design_of, labelled


def trials(model, kind, seed):
    rng, space = np.random.default_rng(seed), Voxels(np.ones((7, 7, 6), bool), np.eye(4))
    confounds = pd.DataFrame(
        {"age": rng.uniform(20, 80, 80), "site": rng.choice([*"ABCDEFGH"], 80)}
    )
    outcome = rng.normal(size=80) if kind == "target" else labelled(rng.permutation(80) < 40)
    design = design_of(outcome, confounds=confounds).with_folds(2, seed)
    stack = Stack(rng.normal(size=(80, 294)).astype("f4"), space)
    found = Tuning(design, stack, "1", Search(seed=seed)).trials(model)
    return found, outcome[design.held_out_rows("1")]


@pytest.mark.parametrize("model", ["shrinkage_lda", "concept", "bsl"])
def test_with_confounds_confidence_and_inner_scores_are_at_chance(model):
    every = [trial for seed in range(6) for trial in trials(model, "label", seed)[0]]
    confidence = [trial.response.probabilities.max(axis=1) for trial in every if trial.response]
    assert np.mean(confidence) < 0.58
    assert not np.mean([trial.validation for trial in every]) > 0.58  # NaN if it tunes itself


@pytest.mark.parametrize("model", ["ridge", "bsl"])
def test_with_confounds_predictive_intervals_cover(model):
    covered = []
    for found, truth in (trials(model, "target", seed) for seed in range(6)):
        [ends] = [trial.response.uncertainty() for trial in found if trial.response]
        covered += list((ends["low"] <= truth) & (truth <= ends["high"]))
    assert np.mean(covered) >= 0.93


def test_bsl_without_clusters_is_not_sure_of_noise():
    for seed in range(8):
        known, new = np.random.default_rng(seed).normal(size=(2, 80, 500))
        model = BSLClassifier(sparsity=False).fit(known, np.arange(80) % 2)
        assert model.predict_proba(new).max(axis=1).mean() < 0.65
