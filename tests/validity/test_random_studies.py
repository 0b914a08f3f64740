"""A quick, seeded slice of `make bench-validity`."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from benchmarks.validity.batches import Batch, Case, cases, scored
from benchmarks.validity.rates import rate_table
from benchmarks.validity.recipes import SIMULATED_NOISE, Recipe, coherent, draw
from benchmarks.validity.shrinking import shrunk
from cogstruct.stats import voxel_test


def rates_of(batch):
    small = (case for case in cases(batch, SIMULATED_NOISE, 0) if case.recipe.people <= 40)
    return rate_table(pd.DataFrame(map(scored, islice(small, batch.size))))


@pytest.mark.parametrize(
    "batch", [Batch(150, []), Batch(24, ["shrinkage_lda", "ridge"]), Batch(6, ["concept", "bsl"])]
)
def test_no_claim_breaks_its_promise_in_any_trait(batch):
    rates = rates_of(batch)
    assert not rates["failed"].any(), rates[rates["failed"]]
    assert rates.query("claim == 'refused' and trait == 'all'")["mean"].item() < 0.2


def test_planted_effects_are_found():
    rates = rates_of(Batch(40, [], planted=True)).query("trait == 'all'").set_index("claim")
    assert rates["mean"]["region found"] > 0.3


def test_it_catches_a_test_that_assumes_equal_variance(monkeypatch):
    def unflipped(self, contrast, sds):
        return np.full(len(self.signs), np.inf)

    monkeypatch.setattr(voxel_test._Test, "_flipped_lengths", unflipped)
    monkeypatch.setattr(
        voxel_test._Test, "_by_unit", lambda self, c, v, kept: c[self.units][:, None] * v
    )
    recipe = Recipe(60, classes=3, shape="unequal", noisier="a group")
    rates = rate_table(pd.DataFrame(scored(Case(recipe, None, seed)) for seed in range(60)))
    assert set(rates["claim"][rates["failed"]]) == {"significant voxel"}


def test_a_failure_shrinks_to_the_traits_that_cause_it():
    large = Recipe(200, "skewed", 4, "unequal", noisier="a group", families=True, sites="split")
    small = shrunk(large, lambda one: one.noisier == "a group" and one.people >= 20)
    assert small == replace(Recipe(25), noisier="a group")


def test_recipes_are_coherent_and_reach_every_size():
    recipes = [draw(np.random.default_rng(seed), SIMULATED_NOISE) for seed in range(300)]
    assert all(coherent(recipe) == recipe for recipe in recipes)
    assert len({recipe.traits()["people"] for recipe in recipes}) == 4
