"""What is taken out of the maps before a model sees them, against dense formulas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import SplineTransformer

from cogstruct.validation.adjustment.confounds import Coding, Confounds, as_if_balanced
from cogstruct.models.residuals import basis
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


def test_with_no_effect_the_training_classes_differ_as_much_as_noise_does():
    """Among plain residuals, classes that go with a confound are more alike than chance."""
    labels, noise = TABLE["age"].to_numpy() > 50, RNG.normal(size=(90, 5000))
    directions, contrast = basis(Coding.of(TABLE)(TABLE)), labels - labels.mean()
    plain = noise - directions @ directions.T @ noise
    turned = as_if_balanced(plain, labels, directions)
    spreads = [np.var(contrast @ each) / (contrast @ contrast) for each in (plain, turned)]
    assert spreads[0] < 0.4 and spreads[1] == pytest.approx(1, abs=0.06)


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
