"""What lesion volume alone predicts. A lesion map that adds nothing to it shows no anatomy."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogstruct.data.stack import Stack
from cogstruct.models.classes import person_means
from cogstruct.models.registry import PLAINEST
from cogstruct.spaces.features import Features
from cogstruct.stats.detail import Detail
from cogstruct.stats.predictions import prediction_table
from cogstruct.validation.design import Design
from cogstruct.validation.selection import FoldTrials, judge
from cogstruct.validation.tuning import Search, Tuning

MOST_OF_THE_BRAIN = 0.25  # a typical map that fills more is one of tissue, not of a lesion
LESIONED = 0.25  # the share of a voxel from which it counts as hit
ENOUGH_PEOPLE = 5, 10  # one in twenty, but within these bounds
VOLUME = "the lesion's volume"  # as a confound, under a name that no table is likely to have


def lesion_volumes(stack: Stack) -> np.ndarray | None:
    """In millilitres, within the mask. None for other kinds of maps."""
    if not stack.space.is_sparse or stack.values.min() < 0:
        return None
    voxels = stack.values.sum(axis=1, dtype=float) / max(stack.values.max(), 1)
    if np.median(voxels) > MOST_OF_THE_BRAIN * stack.space.n_columns:
        return None
    return voxels * (stack.space.voxel_size or 1) ** 3 / 1000


def beyond_volume(design: Design, stack: Stack) -> Design | None:
    """With the lesions' volume as one more confound. None for other kinds of maps."""
    if (volumes := lesion_volumes(stack)) is None:
        return None
    return replace(design, confounds=design.confounds.assign(**{VOLUME: volumes}))


def fewest_lesions(design: Design) -> int:
    """How many people must have a lesion in a voxel, for it to be tested."""
    return int(np.clip(np.ceil(len(set(design.subjects)) / 20), *ENOUGH_PEOPLE))


def often_lesioned(detail: Detail) -> np.ndarray:
    """For each of its columns, whether enough people have a lesion there."""
    design, height = detail.view.design, max(detail.view.stack.values.max(), 1)
    people = np.unique_inverse(design.subjects).inverse_indices
    hit = (person_means(block, people) > LESIONED * height for block in detail.plain_blocks())
    return np.concatenate([each.sum(axis=0) for each in hit]) >= fewest_lesions(design)


def predictions_by_volume(design: Design, stack: Stack, search: Search) -> pd.DataFrame | None:
    """From the volume, its root and its log, by a baseline that is tuned on the same folds."""
    if (volumes := lesion_volumes(stack)) is None:
        return None
    forms = {"volume": volumes, "root": np.sqrt(volumes), "log": np.log1p(volumes)}
    sizes = Stack(np.column_stack([*forms.values()]), Features([*forms]))
    model, search = PLAINEST[design.kind], replace(search, options={"scalings": ["voxels"]})
    folds = [
        FoldTrials(model, split, None, Tuning(design, sizes, split, search).trials(model))
        for split in design.splits
    ]
    return prediction_table(list(judge(folds, search.protocol)), design)
