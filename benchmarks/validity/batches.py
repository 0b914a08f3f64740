"""The studies of a batch: each seed gives a recipe, a model and a sample."""

import sys
import traceback
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from benchmarks.validity.claims import claims_of
from benchmarks.validity.rates import TRAITS
from benchmarks.validity.recipes import Recipe, draw
from cogstruct.errors import InputError
from cogstruct.models.registry import MODELS


class Batch(NamedTuple):
    size: int
    models: Sequence[str]  # which take turns; with none, only the tests are run
    planted: bool = False


BATCHES = {
    "fast": Batch(2100, ["shrinkage_lda", "ridge"]),
    "concept": Batch(215, ["concept"]),
    "bsl": Batch(215, ["bsl"]),
    "baselines": Batch(120, ["svm", "logistic", "lasso", "elastic_net"]),
    "topics": Batch(60, ["lda", "dlda", "mmnb", "dmmnb", "medlda"]),
    "planted": Batch(120, ["shrinkage_lda", "ridge", "concept", "bsl"], planted=True),
    "power": Batch(300, [], planted=True),
}


class Case(NamedTuple):
    recipe: Recipe
    model: str | None
    seed: int


def cases(batch: Batch, noises: Sequence[str], first_seed: int) -> Iterator[Case]:
    """Endless."""
    for seed in count(first_seed):
        recipe = draw(np.random.default_rng([seed, batch.planted]), noises, batch.planted)
        kind = "label" if recipe.classes else "target"
        if fitting := [name for name in batch.models if kind in MODELS[name].outcomes]:
            yield Case(recipe, fitting[seed % len(fitting)], seed)
        elif not batch.models:
            yield Case(recipe, None, seed)


def scored(case: Case) -> dict[str, Any]:
    """Its row in a table of studies. A study that a run would refuse claims nothing."""
    traits = case.recipe.traits() | {"model": case.model or "none"}
    row = {"seed": case.seed} | {TRAITS + name: value for name, value in traits.items()}
    try:
        return row | claims_of(*case) | {"refused": False, "crashed": False}
    except InputError:
        return row | {"refused": True}
    except Exception:  # a finding like any other, which must not cost the rest of the batch
        print(case, traceback.format_exc(), file=sys.stderr)
        return row | {"crashed": True}
