"""Held-out maps influence nothing that is learned."""

from dataclasses import replace

import numpy as np
import pytest
from cogstruct.validation.fold_fit import FoldFit

from cogstruct.data.simulated import simulate
from cogstruct.data.stack import Stack
from cogstruct.models.folds import assign_folds
from cogstruct.models.registry import MODELS
from cogstruct.validation.design import Design
from cogstruct.validation.voxel_size import sweep

SIMULATION = simulate(0, subjects=12, tasks=3, voxel_size=20)
STACK = Stack(
    SIMULATION.values,
    np.full(SIMULATION.values.shape, 255, np.uint8),
    20,
    SIMULATION.mask,
    SIMULATION.affine,
)
OUTCOMES = {
    "label": SIMULATION.labels,
    "target": SIMULATION.values[:, :50].sum(axis=1, dtype=float),
}


def design_of(outcome, subjects=SIMULATION.subjects):
    return Design(outcome, subjects, assign_folds(outcome, subjects, 3, seed=0))


def trials(name, design, stack, fold="1"):
    counts = [2, 3] if MODELS[name].topics else [None]
    return FoldFit(design, stack, fold, 2, counts, c_grid=[1.0, 10.0]).trials(name, {})


def spoiled(design, keep):
    """Every held-out outcome changes; so does every held-out map but the first ``keep``."""
    rows = design.held_out_rows("1")
    outcome, values, covered = design.outcome.copy(), STACK.values.copy(), STACK.covered.copy()
    outcome[rows] = np.roll(outcome[rows], 1)
    values[rows[keep:]] = 1000 * np.random.default_rng(0).normal(size=values[rows[keep:]].shape)
    covered[rows[keep:], ::2] = 0
    return replace(design, outcome=outcome), replace(STACK, values=values, covered=covered)


@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for name, model in MODELS.items() for kind in model.outcomes]
)
def test_held_out_maps_and_outcomes_change_nothing_that_a_fold_learns(name, kind):
    design = design_of(OUTCOMES[kind])
    before, after = trials(name, design, STACK), trials(name, *spoiled(design, keep=3))
    assert any("predicted" in trial for trial in before)
    for first, second in zip(before, after, strict=True):
        assert first.keys() == second.keys()
        for key, value in first.items():
            if isinstance(value, np.ndarray):
                assert np.array_equal(value[:3], second[key][:3])
            else:
                np.testing.assert_equal(value, second[key])


@pytest.mark.parametrize("literal", [False, True])
def test_only_the_papers_protocol_chooses_the_voxel_size_on_held_out_maps(literal):
    design = design_of(OUTCOMES["label"])
    other_design, other_stack = spoiled(design, keep=0)
    other_stack = replace(other_stack, covered=STACK.covered) if literal else other_stack
    before = sweep(design, [STACK], "1", 2, 0, literal)
    assert (before != sweep(other_design, [other_stack], "1", 2, 0, literal)) == literal


@pytest.mark.parametrize("name", [name for name in MODELS if "label" in MODELS[name].outcomes])
def test_labels_shuffled_between_people_give_chance(name):
    """A person's maps are near copies with one label, which any leak would give away."""
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(90), 2)
    values = rng.normal(size=(90, 60))[people] + 0.1 * rng.normal(size=(180, 60))
    design = design_of(rng.permutation(np.resize(list("abc"), 90))[people], people)
    hits = []
    for fold in "123":
        fits = [t for t in trials(name, design, Stack(values), fold) if "predicted" in t]
        best = max(fits, key=lambda trial: trial["validation"])
        hits += list(best["predicted"] == design.outcome[design.held_out_rows(fold)])
    assert np.mean(hits) == pytest.approx(1 / 3, abs=0.15)  # 3 SDs, for 90 people


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_people_whole_and_classes_even(seed):
    people = np.random.default_rng(seed).integers(40, size=200)
    labels = np.array(list("abcd"))[people % 4]
    folds = assign_folds(labels, people, 5, seed)
    assert all(len(set(folds[people == person])) == 1 for person in people)
    assert all(set(labels[folds == fold]) == set("abcd") for fold in range(1, 6))
