import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from cogstruct import BSLClassifier, BSLRegressor
from cogstruct.models.bsl.simulations import (
    IMAGE,
    blob_weights,
    class_weights,
    labelled_images,
    smooth_maps,
)
from cogstruct.models.kinship import kindred_maps
from cogstruct.models.training import Training
from cogstruct.spaces.voxels import Voxels
from cogstruct.validation.trials import Learner, best

BOX = np.ones((12, 14, 12), bool)


def regression(seed, n_blobs=2, n=100):
    rng = np.random.default_rng(seed)
    weights = blob_weights(BOX, n_blobs, rng)
    values, target = smooth_maps(weights, BOX, n + 500, rng)
    return weights, (values[:n], target[:n]), (values[n:], target[n:])


@parametrize_with_checks([BSLRegressor(max_iter=10), BSLClassifier(max_iter=3, max_clusters=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_blobs_are_found_and_intervals_cover():
    scores, covered, correlations = [], [], []
    for seed in range(12):
        weights, training, (values, target) = regression(seed, 1 + seed % 3)
        model = BSLRegressor(BOX, max_iter=40).fit(*training)
        mean, sd = model.predict(values, return_std=True)
        scores.append(model.score(values, target))
        covered.append(np.abs(target - mean) <= 1.96 * sd)
        correlations.append(np.corrcoef(weights, model.coef_)[0, 1])
    assert np.mean(scores) > 0.72  # the best possible is 0.8
    assert np.mean(correlations) > 0.85
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_one_blob_gives_one_cluster_at_its_centre():
    weights, training, _ = regression(3, n_blobs=1, n=200)
    [cluster] = BSLRegressor(BOX).fit(*training).clusters_
    assert cluster["centre"] == pytest.approx(np.argwhere(BOX)[np.abs(weights).argmax()], abs=1.5)


def test_without_structure_it_does_as_well_as_ridge():
    gaps = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(700, 144))
        target = values @ rng.normal(size=144) + 6 * rng.normal(size=700)
        models = BSLRegressor(np.ones((12, 12), bool)), RidgeCV(np.logspace(-1, 4, 20))
        ours, ridge = (
            model.fit(values[:150], target[:150]).score(values[150:], target[150:])
            for model in models
        )
        gaps.append(ours - ridge)
    assert np.mean(gaps) > -0.02


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-6, 1e5), (1e4, -1e-3)])
def test_the_units_of_maps_and_target_change_nothing(x_unit, y_unit):
    _, (values, target), (new, _) = regression(0)
    mean, sd = BSLRegressor(BOX).fit(values, target).predict(new, return_std=True)
    model = BSLRegressor(BOX).fit(x_unit * (values + 3), y_unit * (target - 40))
    other_mean, other_sd = model.predict(x_unit * (new + 3), return_std=True)
    assert other_mean / y_unit + 40 == pytest.approx(mean, abs=0.02 * target.std())
    assert other_sd / abs(y_unit) == pytest.approx(sd, rel=0.02)


@pytest.mark.parametrize("smoothness", [False, True])
@pytest.mark.parametrize("sparsity", [False, True])
def test_each_part_of_the_prior_can_be_switched_off(smoothness, sparsity):
    _, training, _ = regression(1, n_blobs=1, n=200)
    model = BSLRegressor(BOX, smoothness=smoothness, sparsity=sparsity).fit(*training)
    assert bool(model.clusters_) == sparsity
    assert (model.smoothness_ > 0) == smoothness


@pytest.mark.parametrize("scaling", ["none", "maps", "roots"])
def test_bsl_and_the_baselines_find_the_scaling_under_which_the_target_is_linear(scaling):
    rng, mask = np.random.default_rng(0), np.ones((4, 4, 2), bool)
    values = rng.random((150, 32)) ** 4 * rng.lognormal(size=(150, 1))
    scaled = np.sqrt(values) if scaling == "roots" else values
    target = (scaled if scaling == "none" else normalize(scaled)) @ rng.normal(size=32)
    space = Voxels(mask, np.eye(4), zeros="value")
    training = Training(values[:100], target[:100], "target", np.arange(100), space)
    for name in ("bsl", "ridge", "lasso"):
        learner = Learner.named(name)
        choice = best(learner.trials(training, [(np.arange(70), np.arange(70, 100))], {}))
        fit = learner.fit(training, choice)
        chosen = (choice.settings | fit.diagnostics)["scaling"]
        assert chosen.replace("voxels", "none") == scaling
        assert r2_score(target[100:], fit.predictor.estimate(values[100:])[0]) > 0.95


def test_the_three_class_simulation_is_learned_from_100_images():
    scores, gaps = [], []
    for seed in range(2):
        rng = np.random.default_rng(seed)
        weights = class_weights(rng.uniform(2, 17, (3, 2, 2)))
        training, (values, labels) = (labelled_images(weights, n, rng) for n in (100, 500))
        model = BSLClassifier(np.ones(IMAGE, bool)).fit(*training)
        probabilities = model.predict_proba(values)
        scores.append(model.score(values, labels))
        gaps.append(probabilities.max(axis=1).mean() - scores[-1])
    assert np.mean(scores) >= 0.78
    assert abs(np.mean(gaps)) < 0.1


def test_the_units_of_the_maps_change_no_probability():
    values, labels = labelled_images(class_weights(), 30, np.random.default_rng(0))
    model = BSLClassifier(np.ones(IMAGE, bool), max_iter=5)
    first, second = (model.fit(u * values, labels).predict_proba(u * values) for u in (1, 2**-20))
    assert first == pytest.approx(second, abs=1e-3)


def test_an_outcome_that_one_person_alone_has_leaves_the_spread_as_it_is():
    values, people = np.random.default_rng(0).normal(size=(60, 10)), np.arange(60) // 5
    for model in (BSLRegressor(max_iter=2), BSLClassifier(max_iter=2)):
        assert model.fit(values, 1.0 * (people == 0), people).spread_ == 1


@pytest.mark.parametrize(
    "given",
    [
        {"scaling": "unit"},
        {"scaling": []},
        {"standardize": "no"},
        {"sparsity": "no"},
        {"max_iter": -1},
    ],
)
def test_a_wrong_parameter_is_named(given):
    with pytest.raises((ValueError, TypeError), match=next(iter(given))):
        BSLRegressor(**given).fit(np.eye(5), np.arange(5))


def test_repeated_people_are_recognised_and_strangers_are_not():
    rng = np.random.default_rng(0)
    people, noise = np.repeat(np.arange(20), 3), rng.normal(size=(60, 2000))
    found = kindred_maps(noise + rng.normal(size=(20, 2000))[people])
    assert np.array_equal(found[:, None] == found, people[:, None] == people)
    assert len(set(kindred_maps(noise))) == 60
