"""Significant voxels: against dense formulas, and in studies that misled a plain permutation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, ttest_rel

from benchmarks.validity.noise import noise_of, space_of
from cogstruct.data.stack import Stack
from cogstruct.stats import voxel_test as module
from cogstruct.stats.differences import pairs_to_test
from cogstruct.stats.effects import effects, random_signs
from cogstruct.stats.evidence import weigh_evidence
from cogstruct.validation.design import Design
from confounded_studies import design_of
from null_studies import feature_stack, kind_of, study


def significant(values, design, seed=0):
    found = weigh_evidence(design, [feature_stack(values)], 99, seed).maps
    return {
        name: row
        for each in found
        for name, row in zip(each.names, each.maps["significant"], strict=True)
    }


@pytest.mark.parametrize(
    "kind", ["within", "between", "target", "rare", "visits", "group by visit"]
)
def test_p_values_are_the_larger_of_two_from_dense_correlations(kind, monkeypatch):
    monkeypatch.setattr(module, "HALF_TRUSTED", 1e9)
    monkeypatch.setattr(module, "UNDERSTATED", 0)
    values, outcome, people = study(rng := np.random.default_rng(1), kind, signal=0.5)
    kept = rng.permutation(len(values))[3:]  # people's maps lie apart, and some are missing
    for effect in effects(Design(kind_of(outcome), outcome[kept], people[kept])):
        targets, cases = effect.varying(), effect.residual(effect.cases(values[kept]))
        signs, n = random_signs(99, people.max() + 1, 0)[:, effect.units, None], targets.shape[1]
        expected = []
        for shuffles in (targets[effect.orders(99, 0)], signs * targets):
            each = np.abs([np.corrcoef(one.T, cases.T)[:n, n:] for one in shuffles])
            expected.append(np.mean(each.max(axis=(1, 2)) >= each[0][..., None] - 1e-5, axis=-1))
        [(_, found)] = module.voxel_test([values[kept]], [effect], 99, 0)
        assert found == pytest.approx(np.max(expected, axis=0))


def noisier_patients(rng):
    patient = np.arange(60) < 15
    return rng.normal(size=(60, 100)) * (1 + patient[:, None]), design_of(patient.astype(str))


def patients_with_fewer_maps(rng):
    people = np.r_[np.arange(20), np.repeat(np.arange(20, 60), 3)]
    return rng.normal(size=(140, 100)), design_of((people < 20).astype(str), people.astype(str))


def skewed_features_and_a_rare_class(rng):
    return np.exp(rng.normal(size=(80, 100))), design_of((np.arange(80) < 12).astype(str))


@pytest.mark.parametrize(
    "make", [noisier_patients, patients_with_fewer_maps, skewed_features_and_a_rare_class]
)
def test_groups_with_one_mean_differ_in_5_percent_of_studies(make):
    runs = [significant(*make(np.random.default_rng(seed)), seed) for seed in range(100)]
    assert sum(run["True"].any() for run in runs) <= binom.ppf(0.99, 100, 0.05)


def test_a_pair_has_its_own_paired_test():
    """In the first column, b is above the others' average but no higher than a."""
    people, labels = np.repeat(np.arange(30), 3), np.resize([*"abc"], 90)
    values = np.random.default_rng(0).normal(size=(90, 20))
    values[:, 0] += 4 * (labels != "c")
    values[:, 1] += 2 * (labels == "a")
    found = significant(values, design_of(labels, people.astype(str)))
    assert found["b"][0] > 0 and np.flatnonzero(found["a − b"]).tolist() == [1]
    t = ttest_rel(values[labels == "a", 1], values[labels == "b", 1]).statistic
    assert found["a − b"][1] == pytest.approx(t / np.hypot(t, 29**0.5), abs=1e-4)


def test_of_many_classes_the_pairs_within_a_task_or_the_most_alike_are_tested():
    labels, values = np.array([*"abcdefgh"]), np.arange(8.0)[:, None] ** 1.1
    nearest = pairs_to_test(design_of(labels), values)
    assert len(nearest) == 16 and ("g", "h") in nearest and ("a", "f") not in nearest
    tasks = Design("label", labels, labels, columns=pd.DataFrame({"task": [*"wxyzwxyz"]}))
    assert pairs_to_test(tasks, values) == [("a", "e"), ("b", "f"), ("c", "g"), ("d", "h")]


@pytest.mark.parametrize("harm", [0, 3])
def test_a_lesion_is_significant_only_beyond_its_volume_and_where_enough_have_one(harm):
    rng, place = np.random.default_rng(0), 165
    lesions = noise_of("lesions", np.arange(200), rng).astype("f4")
    lesions[:, 0] = np.arange(200) < 3
    target = np.sqrt(lesions.sum(axis=1)) + rng.normal(size=200) + harm * lesions[:, place]
    target += 6 * lesions[:, 0]
    stack = Stack(lesions, space_of("lesions"))
    tests, [found] = weigh_evidence(design_of(target), [stack], 199, 0)
    beyond, plain = (
        found.space.in_voxels(found.maps[k][0]).data.ravel() for k in ("significant", "unadjusted")
    )
    assert np.count_nonzero(plain) > 20 and not plain[0] and not beyond[0]
    assert beyond.any() == (beyond[place] > 0) == bool(harm)
    assert tests["tested_voxels"].item() == np.sum(lesions.sum(axis=0) >= 10)
