"""The permutation tests on a study, with nothing chosen by looking at the outcome."""

from typing import Any

import numpy as np

from cogstruct.data.study import Study
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.permutation import ALPHA, decoding_test, permuted_orders, voxel_test
from cogstruct.folds import blind_splits, is_label
from cogstruct.space.stack import NO_VOXELS, Stack

TEST_VOXEL_SIZE = 8.0
N_FOLDS = 5


def weigh_evidence(
    design: Design, stacks: list[Stack], study: Study, permutations: int, seed: int
) -> dict[str, Any]:
    stack = min(stacks, key=lambda stack: abs((stack.voxel_size or 0) - TEST_VOXEL_SIZE))
    everything = np.arange(len(design.outcome))

    def columns_of(rows: np.ndarray) -> np.ndarray:
        # With no classes to go by, every map must cover a voxel: or a field of view could decode.
        columns = stack.usable(rows, groups=rows)
        if not columns.any():
            raise NO_VOXELS
        return columns

    orders = permuted_orders(design.outcome, design.subjects, permutations, seed)
    folds = (
        (train, test, stack.take(everything, columns_of(train)))
        for train, test in blind_splits(design.subjects, N_FOLDS, seed)
    )
    decoding = decoding_test(
        folds, design.outcome, orders, "none" if study.zeros == "value" else "voxels"
    )
    columns = columns_of(everything)
    r, p_values = voxel_test(
        stack.take(everything, columns), design.outcome, design.subjects, orders
    )
    significant = np.where(p_values <= ALPHA, r, 0)
    return {
        "test": decoding
        | {"voxel_size": stack.voxel_size, "significant_voxels": significant.any(axis=0).sum()},
        "model": "outcome",
        "mask": stack.mask(columns),
        "affine": stack.affine,
        "columns": columns,
        "reliability": {},
        "maps": {"significant": significant},
        "names": np.unique(design.outcome).tolist() if is_label(design.outcome) else [study.column],
    }
