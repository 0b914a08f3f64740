"""The voxel size: the coarsest within a standard error of the best; for a target, the best."""

from dataclasses import replace

import numpy as np

from cogstruct.archive import record
from cogstruct.data.stack import NO_VOXELS, Stack
from cogstruct.models.registry import MODELS, sweep_model
from cogstruct.validation.design import Design
from cogstruct.validation.protocol import PROTOCOLS
from cogstruct.validation.trials import Learner
from cogstruct.validation.tuning import Search
from cogstruct.validation.view import View, usable_columns


@record("size")
class Size:
    fold: str
    stack: int
    voxel_size: float | None
    n_voxels: int
    score: float
    se: float
    selected: int = 0


def sweep(design: Design, stacks: list[Stack], split: str, search: Search) -> list[Size]:
    """Coarsest first."""
    protocol, name = PROTOCOLS[search.protocol], sweep_model(design.kind)
    rows, splits = protocol.sweep_splits(design, split, search.inner_folds, search.seed)
    units = design.units[rows][np.concatenate([left_out for _, left_out in splits])]
    sizes = []
    for index, stack in enumerate(stacks):
        if not usable_columns(design, stack, rows).any():
            continue
        training = View(design, stack, rows).training(options=MODELS[name].sweep, seed=search.seed)
        scored = Learner.named(name).validate(training, splits, {})
        trial, merits = max(scored, key=lambda one: one.trial.validation)
        place = split, index, stack.space.voxel_size, training.values.shape[1]
        sizes.append(Size(*place, trial.validation, standard_error(merits, units)))
    if not sizes:
        raise NO_VOXELS
    top = max(sizes, key=lambda size: size.score)
    # Ridge scores much the same at any size, so the coarsest would always pass for a target,
    # and leave the sparse models little to work with.
    slack = top.se if design.kind == "label" else 0
    chosen = next(size for size in sizes if size.score >= top.score - slack)
    return [replace(size, selected=int(size is chosen)) for size in sizes]


def chosen_stack(stacks: list[Stack], sizes: list[Size]) -> Stack:
    return next(stacks[size.stack] for size in sizes if size.selected)


def standard_error(merits: np.ndarray, units: np.ndarray) -> float:
    """Of the mean, from independent ``units``."""
    totals = np.bincount(np.unique_inverse(units).inverse_indices, merits - merits.mean())
    return float(np.sqrt(len(totals) * totals.var(ddof=1)) / len(merits))
