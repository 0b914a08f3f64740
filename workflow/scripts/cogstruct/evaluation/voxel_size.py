"""The voxel size: the coarsest within a standard error of the SVM's best, or ridge's best."""

from typing import Any

import numpy as np

from cogstruct.evaluation.design import ALL, Design
from cogstruct.evaluation.trials import validate
from cogstruct.folds import as_splits, inner_splits, is_label
from cogstruct.registry import MODELS
from cogstruct.space.stack import NO_VOXELS, Stack

SVM_OPTIONS = {"scalings": ["voxels"], "C": [0.1, 1.0, 10.0, 100.0]}


def sweep(
    design: Design, stacks: list[Stack], split: str, inner_folds: int, seed: int, literal: bool
) -> list[dict[str, Any]]:
    """A row per size, coarsest first. ``literal`` chooses on the folds that are later scored."""
    rows = design.training_rows(ALL if literal else split)
    outcome, subjects = design.outcome[rows], design.subjects[rows]
    splits = (
        as_splits(design.folds) if literal else inner_splits(outcome, subjects, inner_folds, seed)
    )
    model, options = (MODELS["svm"], SVM_OPTIONS) if is_label(outcome) else (MODELS["ridge"], {})
    sizes: list[dict[str, Any]] = []
    for index, stack in enumerate(stacks):
        if not design.columns(stack, rows).any():
            continue
        training, _ = design.training(stack, rows, options=options)
        best = max(validate(model, training, splits), key=lambda trial: trial["validation"])
        sizes.append(
            {
                "fold": split,
                "stack": index,
                "voxel_size": stack.voxel_size,
                "n_voxels": training.values.shape[1],
                "score": best["validation"],
                "se": standard_error(best["merits"], best["subjects"]),
            }
        )
    if not sizes:
        raise NO_VOXELS
    top = max(sizes, key=lambda size: size["score"])
    # Ridge scores much the same at any size, so the coarsest would always pass for a target,
    # and leave the sparse models little to work with.
    slack = top["se"] if is_label(outcome) else 0
    chosen = next(size for size in sizes if size["score"] >= top["score"] - slack)
    return [size | {"selected": int(size is chosen)} for size in sizes]


def standard_error(merits: np.ndarray, subjects: np.ndarray) -> float:
    """Of the mean, with subjects as the independent units."""
    totals = np.bincount(np.unique_inverse(subjects).inverse_indices, merits - merits.mean())
    return float(np.sqrt(len(totals) * totals.var(ddof=1)) / len(merits))
