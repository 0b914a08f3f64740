"""Which clusters BSL reports, and how sure it is of them."""

import numpy as np
import pytest
from nibabel.affines import apply_affine
from scipy.spatial.distance import cdist

from cogstruct import BSLClassifier, BSLRegressor, load_maps
from cogstruct.models.bsl.simulations import IMAGE, class_weights
from cogstruct.models.reliability import stability
from cogstruct.models.training import Cluster

PLANE = np.ones(IMAGE, bool)
BLOB, OTHER = class_weights([[(5, 6)], [(14, 13)]])
PEOPLE = np.repeat(np.arange(40), 4)


def fit(values, target, groups=None, **options):
    groups = np.arange(len(target)) if groups is None else groups
    model = BSLRegressor(PLANE, **{"max_iter": 20, "calibrate": False} | options)
    return model.fit(values, target, groups)


def supported(model):
    return [cluster for cluster in model.clusters_ if cluster["supported"]]


def repeated_maps(rng):
    return rng.normal(size=(40, 400))[PEOPLE] + 0.5 * rng.normal(size=(160, 400))


def test_a_real_cluster_is_supported_with_its_sign_and_its_gain_grows_with_the_maps():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 400))
    target = -values @ BLOB + 2 * rng.normal(size=300)
    few, many = (supported(fit(values[:n], target[:n]))[0] for n in (100, 300))
    assert many["centre"] == pytest.approx([5, 6], abs=0.5) and many["effect"] == -1
    assert 3 < few["gain"] < many["gain"]


@pytest.mark.parametrize(
    "design", ["rare voxels and a skewed target", "a trait", "a drifting trait"]
)
def test_unrelated_outcomes_seldom_give_a_supported_cluster(design):
    found = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        values, target, groups = repeated_maps(rng), rng.normal(size=40)[PEOPLE], PEOPLE
        if design == "a drifting trait":
            target = target + 0.3 * rng.normal(size=160)
        elif design != "a trait":
            values, target, groups = (
                1.0 * (rng.random((160, 400)) < 0.01),
                rng.lognormal(size=160),
                None,
            )
        found += bool(supported(fit(values, target, groups, max_iter=10)))
    assert found <= 4


def test_copies_of_each_persons_map_add_no_evidence():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(40, 400))
    target = values @ BLOB + rng.normal(size=40)
    once, copied = fit(values, target), fit(values[PEOPLE], target[PEOPLE], PEOPLE)
    assert copied.clusters_[0]["gain"] == pytest.approx(once.clusters_[0]["gain"], abs=2)


def test_an_effect_within_people_is_found_under_large_offsets_between_them():
    rng = np.random.default_rng(2)
    values = repeated_maps(rng)
    target = values @ BLOB + 0.7 * rng.normal(size=160) + 20 * rng.normal(size=40)[PEOPLE]
    [cluster] = supported(fit(values, target, PEOPLE))
    assert cluster["centre"] == pytest.approx([5, 6], abs=1)


def test_two_places_that_the_maps_cannot_tell_apart_share_the_probability():
    rng = np.random.default_rng(3)
    images = rng.normal(size=(100, *IMAGE))
    images[:, 10:] = images[:, :10]
    values = images.reshape(100, -1)
    first, second, *_ = fit(values, values @ BLOB + rng.normal(size=100), max_iter=100).clusters_
    assert sorted([first["centre"][0], second["centre"][0]]) == pytest.approx([5, 15], abs=1)
    for cluster in (first, second):
        assert 0.3 < cluster["probability"] < 0.8 and cluster["gain"] < 2


def test_quiet_voxels_get_no_larger_weights_than_the_others():
    rng = np.random.default_rng(4)
    quiet, weights = np.arange(400) < 80, rng.normal(size=400)
    values = rng.normal(size=(200, 400))
    coef = fit(values * np.where(quiet, 0.02, 1), values @ weights, standardize=True).coef_
    assert np.abs(coef[quiet]).max() < np.abs(coef[~quiet]).max() / 2


def test_stability_counts_the_fits_that_are_sure_of_a_cluster_nearby():
    def at(x, probability=0.9, sign=1):
        return Cluster(0, np.array([sign]), np.array([x, 0.0]), np.eye(2), 1, 1, probability)

    halves = [[at(9), at(2)], [at(3.5)], [at(0, 0.3)], [at(0, sign=-1)], []]
    assert stability(at(0), halves) == 0.2


@pytest.mark.parametrize("height", [0, 1])
def test_groups_in_conditions_give_the_region_of_each_and_no_other(height):
    missed = false = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        group, condition = rng.permutation(40)[PEOPLE] < 20, np.arange(160) % 4
        effects = 1.5 * np.outer(group, BLOB) + 0.6 * np.outer(condition == 0, OTHER)
        model = BSLClassifier(PLANE, max_iter=20, calibrate=False)
        model.fit(repeated_maps(rng) + 1.5 * height * effects, 4 * group + condition, PEOPLE)
        centres = np.reshape([cluster["centre"] for cluster in supported(model)], (-1, 2))
        near = cdist(centres, [[5, 6], [14, 13]]) < 2.5 * height
        missed, false = (
            missed + height * np.sum(~near.any(axis=0)),
            false + (~near.any(axis=1)).any(),
        )
    assert missed <= 1 and false <= 1


def test_maps_that_do_not_vary_support_nothing():
    assert not supported(fit(np.zeros((60, 400)), np.random.default_rng(0).normal(size=60)))


def test_seeds_agree_on_classes_that_are_easily_told_apart(real_data):
    maps = load_maps(real_data / "woo2014/maps.tsv", voxel_size=10.6)
    rows = maps.table["label"].isin(["heat", "friend"]).to_numpy()
    given = maps.values[rows], maps.table["label"][rows], maps.table["subject"][rows]
    models = [BSLClassifier(maps.mask, calibrate=False, random_state=seed) for seed in range(4)]
    assert np.corrcoef([model.fit(*given).coef_[0] for model in models]).min() > 0.7


def places_of(maps, rows):
    table = maps.table[rows]
    model = BSLClassifier(maps.mask, calibrate=False, max_iter=50)
    model.fit(maps.values[rows], table["label"], table["subject"])
    return [
        (model.classes_[cluster["output"]], apply_affine(maps.affine, cluster["centre"]))
        for cluster in supported(model)
        if cluster["effect"][cluster["output"]] > 0
    ]


def test_heat_against_warmth_gives_the_insula(real_data):
    maps = load_maps(real_data / "woo2014/maps.tsv", voxel_size=8)
    name, (x, y, z) = places_of(maps, maps.table["label"].isin(["heat", "warmth"]).to_numpy())[0]
    assert name == "heat" and np.linalg.norm([abs(x) - 38, y - 6, z - 4]) < 15


def test_each_hand_gives_the_opposite_motor_cortex(real_data):
    maps = load_maps(real_data / "hcp24/maps.tsv", voxel_size=8)
    places = places_of(maps, maps.table["label"].str.startswith("MOTOR").to_numpy())
    for hand, knob in {"MOTOR_lh": [40, -22, 58], "MOTOR_rh": [-40, -22, 58]}.items():
        assert min(np.linalg.norm(at - knob) for name, at in places if name == hand) < 15
