"""What is taken out of the maps before a model sees them, against dense formulas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import SplineTransformer

from cogstruct.data.stack import Stack
from cogstruct.spaces.voxels import Voxels
from cogstruct.validation.adjustment.confounds import Coding, Confounds
from cogstruct.validation.view import View
from confounded_studies import design_of, two_studies, with_factor
from null_studies import feature_stack

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"age": RNG.uniform(20, 80, 90), "site": RNG.choice([*"ABC"], 90)})
NOISE = RNG.normal(size=(90, 40))


def test_new_maps_lose_what_least_squares_finds_in_the_training_maps():
    ages, sites = TABLE[["age"]].to_numpy(), pd.get_dummies(TABLE["site"]).to_numpy()
    values = NOISE + np.c_[ages, sites] @ RNG.normal(size=(4, 40))
    known = TABLE["age"].rank().sub(45).abs().gt(3).to_numpy()  # the others lie within its range
    confounds = Confounds.of(values[known], TABLE[known], gains=False)
    spline = SplineTransformer(
        degree=2, knots=np.quantile(ages[known], np.linspace(0, 1, 4), axis=0)
    )
    terms = np.c_[spline.fit(ages[known]).transform(ages), sites, sites * ages]
    fitted = LinearRegression().fit(terms[known], values[known]).predict(terms)
    expected = values - fitted + values[known].mean(axis=0)
    np.testing.assert_allclose(confounds(values, TABLE), expected, atol=1e-6)


def test_a_scanners_gain_goes_too():
    values = NOISE * np.where(TABLE["site"] == "B", 5, 1)[:, None]
    left = Confounds.of(values, TABLE, gains=True)(values, TABLE) - values.mean(axis=0)
    sizes = pd.Series(np.linalg.norm(left, axis=1)).groupby(TABLE["site"]).mean()
    assert sizes.max() / sizes.min() < 1.05


def test_a_new_site_is_the_average_one_and_is_flagged():
    coding, new = Coding.of(TABLE), pd.DataFrame({"age": [50.0, 130.0], "site": ["D", "A"]})
    assert not coding(new)[0, :3].any()
    assert [coding.flags(row) for _, row in new.iterrows()] == [["new site"], ["age out of range"]]


def test_an_inner_split_is_adjusted_as_if_it_were_the_whole_study():
    labels = np.where(TABLE["age"] + RNG.normal(0, 15, 90) > 50, "old", "young")
    stack = Stack(NOISE, Voxels(np.ones((40, 1, 1), bool), np.eye(4)))
    design, known = design_of(labels, confounds=TABLE), np.arange(60)
    part, new = View(design, stack, np.arange(90)).training().split(known, np.arange(60, 90))
    alone = View(design, stack, known)
    np.testing.assert_allclose(part.values, alone.training().values, atol=1e-6)
    assert np.corrcoef(new.values.ravel(), alone.take(np.arange(60, 90)).ravel())[0, 1] > 0.999
    twice = part.subset(np.arange(40)).values
    np.testing.assert_allclose(twice, View(design, stack, known[:40]).training().values, atol=1e-6)


def test_labels_change_nothing_in_the_adjusted_maps():
    first, second = (
        View(design_of(labels, confounds=TABLE), feature_stack(NOISE), np.arange(90)).training()
        for labels in RNG.choice([*"ab"], (2, 90))
    )
    np.testing.assert_array_equal(first.values, second.values)


def test_centring_is_each_persons_mean_taken_away():
    people = np.arange(90) // 3
    design = with_factor(design_of(np.resize([*"abc"], 90), people.astype(str)), center=people)
    view = View(design, feature_stack(NOISE), np.arange(60))
    plain = pd.DataFrame(view.plain(rows := np.arange(60, 90)))
    expected = plain - plain.groupby(people[rows]).transform("mean")
    np.testing.assert_allclose(view.take(rows), expected, atol=1e-6)


def test_studies_come_out_with_one_mean_and_one_scale():
    values, design = two_studies(np.random.default_rng(0), NOISE)
    first, second = np.split(View(design, feature_stack(values), np.arange(90)).take(range(90)), 2)
    np.testing.assert_allclose(first.mean(axis=0), second.mean(axis=0), atol=1e-4 * first.std())
    assert first.std(axis=0).mean() == pytest.approx(second.std(axis=0).mean(), rel=0.05)
