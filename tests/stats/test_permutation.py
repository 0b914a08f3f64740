import numpy as np
import pytest
from scipy.stats import binom, kstest

from cogstruct.stats.effects import effects
from cogstruct.stats.evidence import weigh_evidence
from cogstruct.stats.untestable import limits_of
from cogstruct.validation.design import Design
from confounded_studies import with_factor
from null_studies import feature_stack, kind_of, study

EFFECTS = {
    "within": ["within"],
    "between": ["between"],
    "target": ["between"],
    "rare": ["between"],
    "visits": ["between", "within"],
    "group by visit": ["between", "within"],
}
RUNS = 150


def design_of(outcome, people):
    return Design(kind_of(outcome), outcome, people)


def evidence(values, outcome, people, seed=0):
    """The tests by their effect, and where any of them finds a voxel."""
    tests, found = weigh_evidence(design_of(outcome, people), [feature_stack(values)], 39, seed)
    return tests.set_index("effect").to_dict("index"), found[0].maps["significant"].any(axis=0)


@pytest.mark.parametrize("design", EFFECTS)
def test_without_signal_5_percent_of_studies_find_something(design):
    rng = np.random.default_rng(0)
    runs = [evidence(*study(rng, design), seed) for seed in range(RUNS)]
    least = np.array([min(test["p_value"] for test in tests.values()) for tests, _ in runs])
    for found in (least <= 0.05, [voxels.any() for _, voxels in runs]):
        assert 0 < np.sum(found) <= binom.ppf(0.995, RUNS, 0.05)
    if len(EFFECTS[design]) == 1:
        assert kstest(least - rng.uniform(0, 1 / 40, RUNS), "uniform").pvalue > 0.005


@pytest.mark.parametrize("design", EFFECTS)
def test_signal_is_found_where_it_is(design):
    tests, voxels = evidence(*study(np.random.default_rng(0), design, signal=4))
    assert list(tests) == EFFECTS[design]
    assert all(test["p_value"] == 1 / 40 for test in tests.values())
    # Within people, half of that design's contrasts hold no signal.
    assert all(
        test["value"] > (0.4 if design == "group by visit" else 0.85) for test in tests.values()
    )
    assert np.flatnonzero(voxels).tolist() == list(range(10))


@pytest.mark.parametrize("design", ["visits", "group by visit"])
@pytest.mark.parametrize("real", ["between", "within"])
def test_each_effect_is_found_by_its_own_test(design, real):
    values, outcome, people = study(np.random.default_rng(1), design)
    number = outcome if design == "visits" else np.unique_inverse(outcome).inverse_indices
    level = (np.bincount(people, number) / 4)[people]
    values[:, :10] += 4 * (level if real == "between" else number - level)[:, None]
    tests, _ = evidence(values, outcome, people)
    assert [name for name, test in tests.items() if test["p_value"] <= 0.05] == [real]


def test_a_few_missing_maps_make_no_effect_between_people():
    people, outcome = np.repeat(np.arange(30), 4)[3:-1], np.tile([*"abcd"], 30)[3:-1]
    assert [effect.name for effect in effects(design_of(outcome[1:], people[1:]))] == ["within"]


def test_permutations_respect_the_design():
    people, outcome = np.repeat(range(5), [3, 2, 2, 2, 1]), np.array([*"abcababaab"])
    between, within = effects(design_of(outcome, people))
    assert within.blocks.tolist() == [0, 0, 0, 1, 1, 2, 2]
    orders = within.orders(200, 0)
    assert (within.blocks[orders] == within.blocks).all()
    assert len(np.unique(orders, axis=0)) == 6 * 2 * 2
    assert set(between.orders(200, 0)[:, 0]) == set(range(5))


def of_runs(people, n_runs, per_class):
    cells = np.indices((people, n_runs, 2, per_class)).reshape(4, -1)
    design = design_of(np.array(["a", "b"])[cells[2]], cells[0].astype(str))
    return with_factor(design, split=cells[1]).with_folds(5, 0), cells[0], cells[2]


def test_with_runs_left_out_a_pattern_of_each_persons_own_is_an_effect():
    (design, people, label), rng = of_runs(8, 4, 3), np.random.default_rng(0)
    patterns = rng.normal(size=(8, 200))
    values = rng.normal(size=(len(people), 200)) + patterns[people] * label[:, None]
    by_run = weigh_evidence(design, [feature_stack(values)], 99, 0)
    assert by_run.tests["p_value"].item() == 0.01
    assert set(effects(design)[0].units) == set(people)  # voxels still speak of people at large


def test_with_people_left_out_it_is_none():
    (design, people, label), found = of_runs(8, 4, 3), 0
    for seed in range(40):
        noise, patterns = np.random.default_rng(seed).normal(size=(2, len(people), 50))
        tests, _ = evidence(noise + patterns[people] * label[:, None], design.outcome, people, seed)
        found += tests["within"]["p_value"] <= 0.05
    assert found <= binom.ppf(0.99, 40, 0.05)


@pytest.mark.parametrize(("n_runs", "least"), [(5, 1 / 16), (7, 1 / 64)])
def test_a_design_that_cannot_reach_5_percent_says_so_and_claims_nothing(n_runs, least):
    design, _, label = of_runs(1, n_runs, 1)
    values = np.random.default_rng(0).normal(size=(len(label), 20)) + 30 * label[:, None]
    tests, [found, _] = weigh_evidence(design, [feature_stack(values)], 999, 0)
    assert tests[["p_value", "least_p"]].to_numpy() == pytest.approx(least, abs=0.015)
    assert ("cannot reach p ≤ .05" in " ".join(limits_of(design))) == (least > 0.05)
    assert found.maps["significant"].any() == tests["tested_voxels"].any() == (least <= 0.05)
