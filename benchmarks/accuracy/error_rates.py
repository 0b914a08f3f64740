"""How often the tests find anything in real maps whose outcomes have nothing to do with them."""

from dataclasses import replace

import numpy as np

from benchmarks import studies
from cogstruct.stats.evidence import weigh_evidence
from cogstruct.stats.permutation import ALPHA
from cogstruct.validation.design import Design


def within(design, rng):
    """Each person's own labels, in another order."""
    order = np.lexsort((rng.random(len(design.outcome)), design.subjects))
    return design.outcome[order]  # the rows are sorted by person


def per_person(design, draws):
    return draws[np.unique_inverse(design.subjects).inverse_indices]


def group(design, rng):
    """A fifth of the people are patients."""
    n_people = len(set(design.subjects))
    return per_person(design, np.where(rng.permutation(n_people) < n_people / 5, "pat", "ctl"))


def group_by_condition(design, rng):
    return np.char.add(group(design, rng), within(design, rng))


def rare_trials(design, rng):
    """One of each person's four maps is of the rare class."""
    return np.where(within(design, rng) == design.outcome[0], "rare", "common")


def rating(design, rng):
    """Most of it differs between people, and some within them."""
    level = per_person(design, rng.normal(size=len(set(design.subjects))))
    return level + 0.5 * rng.normal(size=len(level))


def shuffled(design, rng):
    return rng.permutation(design.outcome)


NULLS = [
    ("woo2014", within, 400),
    ("woo2014", group, 400),
    ("woo2014", rare_trials, 400),
    ("woo2014", group_by_condition, 400),
    ("woo2014", rating, 400),
    ("stroke", shuffled, 200),
    ("stroke", group, 200),
]

for name, null, n_runs in NULLS:
    study, stacks = studies.load(name)
    design, found = Design.of(study), []
    for seed in range(n_runs):
        outcome = null(design, np.random.default_rng([seed, 1]))
        kind = "target" if outcome.dtype.kind == "f" else "label"
        unrelated = replace(design, kind=kind, outcome=outcome)
        tests, voxels = weigh_evidence(unrelated, stacks[1:2], 99, seed, studies.detail(name))
        found.append((voxels.maps["significant"].any(), tests["p_value"].min() <= ALPHA))
    voxels, signal = np.mean(found, axis=0)
    print(f"{name}, {null.__name__}, {n_runs} runs: a voxel {voxels:.1%}, an effect {signal:.1%}")
