import numpy as np
import pytest
from scipy.stats import binom, kstest

from cogstruct.evaluation.permutation import decoding_test, permuted_orders, voxel_test
from cogstruct.folds import blind_splits
from null_studies import study

DESIGNS, RUNS = ("within", "between", "target"), 200


def p_values(values, outcome, people, seed):
    orders = permuted_orders(outcome, people, 39, seed)
    folds = [(train, test, values) for train, test in blind_splits(people, 5, seed)]
    decoding = decoding_test(folds, outcome, orders, "voxels")["p_value"]
    return decoding, voxel_test(values, outcome, people, orders)[1]


@pytest.mark.parametrize("design", DESIGNS)
def test_p_values_are_uniform_without_signal(design):
    rng = np.random.default_rng(0)
    runs = [p_values(*study(rng, design), seed) for seed in range(RUNS)]
    for p in np.transpose([(decoding, voxels.min()) for decoding, voxels in runs]):
        assert np.sum(p <= 0.05 + 1e-9) <= binom.ppf(0.995, RUNS, 0.05)
        assert kstest(p - rng.uniform(0, 1 / 40, RUNS), "uniform").pvalue > 0.005


@pytest.mark.parametrize("design", DESIGNS)
def test_signal_is_found_where_it_is(design):
    decoding, voxels = p_values(*study(np.random.default_rng(0), design, signal=4), 0)
    assert decoding == 1 / 40
    assert np.flatnonzero(voxels.min(axis=0) <= 0.05 + 1e-9).tolist() == list(range(10))


def test_permutations_respect_the_design():
    people, outcome = np.repeat([0, 1, 2, 3], [3, 2, 2, 1]), np.array(list("abcabaab"))
    shuffled = outcome[permuted_orders(outcome, people, 200, 0)]
    assert {"".join(sorted(row[:3])) for row in shuffled} == {"abc"}
    assert len({"".join(row[:3]) for row in shuffled}) == 6
    assert {"".join(row[5:]) for row in shuffled} == {"aab", "bba"}
