"""Simulated studies through the whole validation. benchmarks.accuracy.confounds runs many more."""

import numpy as np
import pandas as pd
import pytest

from cogstruct.stats.evidence import weigh_evidence
from confounded_studies import (
    DESIGNS,
    age,
    development,
    families,
    ignored,
    planted,
    scanners_and_target,
    site,
    site_left_out,
    validated,
)
from null_studies import feature_stack

WHERE = np.arange(30) < 5


def runs(make, count, size=0.0, change=lambda design: design):
    rows = []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        values, design = planted(make, rng, rng.normal(size=(90, 30)), WHERE, size)
        model = "ridge" if design.kind == "target" else "shrinkage_lda"
        rows.append(validated(change(design), feature_stack(values), model, seed))
    return pd.DataFrame(rows)


@pytest.mark.parametrize("make", DESIGNS)
def test_with_no_effect_scores_are_at_chance_and_not_below(make):
    found = runs(make, 10)
    # A model that learned the scanner predicts noise within a site, and R² counts that against it.
    floor = -0.5 if make is scanners_and_target else -0.06
    assert floor < (found["value"] - found["chance"]).mean() < 0.06  # 3 SEs
    assert (found["low"] > found["chance"]).sum() <= 1


@pytest.mark.parametrize("make", DESIGNS)
def test_with_no_effect_about_one_test_in_twenty_finds_one(make):
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        values, design = make(rng, rng.normal(size=(60, 20)))
        tests, voxels = weigh_evidence(
            design.with_folds(3, seed), [feature_stack(values)], 19, seed
        )
        found.append([tests["p_value"].min() <= 0.05, voxels[0].maps["significant"].any()])
    assert np.sum(found, axis=0).max() <= 8  # 3 are expected


@pytest.mark.parametrize("make", DESIGNS)
def test_a_real_effect_is_still_found_where_it_is(make):
    [found] = runs(make, 1, size=0.9).to_dict("records")
    assert found["found"]
    # An unseen scanner shifts all its maps to one class, which the AUC ignores.
    assert found["auc" if make is site_left_out else "value"] > found["chance"] + 0.15
    assert found["voxels"][WHERE].sum() >= 3 and found["voxels"][~WHERE].sum() <= 1


@pytest.mark.parametrize("make", [site, age, development, families])
def test_the_same_null_studies_deceive_where_the_design_is_ignored(make):
    found = runs(make, 4, change=ignored)
    assert (found["value"] - found["chance"]).mean() > 0.08 and found["found"].any()


@pytest.mark.parametrize(("size", "adds"), [(0, False), (1.2, True)])
def test_the_confounds_own_score_and_what_the_maps_add(size, adds):
    [found] = runs(site, 1, size).to_dict("records")
    assert found["confounds_alone"] == pytest.approx(0.8, abs=0.01)  # the share at its usual site
    assert (found["over_confounds_low"] > 0) == adds
