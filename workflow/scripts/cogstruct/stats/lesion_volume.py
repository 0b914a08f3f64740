"""What lesion volume alone predicts. A lesion map that adds nothing to it shows no anatomy."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogstruct.data.stack import Stack
from cogstruct.models.registry import PLAINEST
from cogstruct.spaces.features import Features
from cogstruct.stats.predictions import prediction_table
from cogstruct.validation.design import Design
from cogstruct.validation.selection import FoldTrials, judge
from cogstruct.validation.tuning import Search, Tuning

MOST_OF_THE_BRAIN = 0.25  # a typical map that fills more is one of tissue, not of a lesion


def lesion_volumes(stack: Stack) -> np.ndarray | None:
    """In millilitres, within the mask. None for other kinds of maps."""
    if not stack.space.is_sparse or stack.values.min() < 0:
        return None
    voxels = stack.values.sum(axis=1, dtype=float) / max(stack.values.max(), 1)
    if np.median(voxels) > MOST_OF_THE_BRAIN * stack.space.n_columns:
        return None
    return voxels * (stack.space.voxel_size or 1) ** 3 / 1000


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
