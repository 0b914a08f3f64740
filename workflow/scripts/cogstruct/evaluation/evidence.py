"""The permutation tests on a study, with no setting chosen by how well it predicts."""

from typing import Any

import numpy as np

from cogstruct.data.study import Study
from cogstruct.evaluation.design import ALL, Design
from cogstruct.evaluation.effects import effects
from cogstruct.evaluation.permutation import ALPHA, decoding_test, voxel_test
from cogstruct.folds import blind_splits, is_label
from cogstruct.space.stack import Stack

TEST_VOXEL_SIZE = 8.0
N_FOLDS = 5


def weigh_evidence(
    design: Design, stacks: list[Stack], study: Study, permutations: int, seed: int
) -> dict[str, Any]:
    """A test for each effect. Where there are two, they share the 5%."""
    everything = design.training_rows(ALL)
    nearest = sorted(stacks, key=lambda stack: abs((stack.voxel_size or 0) - TEST_VOXEL_SIZE))
    stack = next((s for s in nearest if design.columns(s, everything).any()), nearest[0])
    # The outcome only takes voxels away, those whose cover would tell it, which finds no effect.
    training, view = design.training(stack, everything)
    scaling = "none" if study.zeros == "value" and study.features is None else "voxels"
    names = np.unique(design.outcome).tolist() if is_label(design.outcome) else [study.column]
    found = effects(design.outcome, design.subjects)
    tests, maps = [], []
    for effect in found:
        # Twice the permutations for two tests keep the least p-value within reach.
        orders = effect.orders(len(found) * (permutations + 1) - 1, seed)
        cases = effect.cases(training.values)
        folds = ((*split, cases) for split in blind_splits(effect.subjects, N_FOLDS, seed))
        test = decoding_test(folds, effect, orders, scaling)
        r, p_values = voxel_test(cases, effect, orders)
        maps.append(np.where(len(found) * p_values <= ALPHA + 1e-12, r, 0))
        tests.append(
            {"effect": effect.name}
            | test
            | {
                "p_value": min(len(found) * test["p_value"], 1.0),
                "voxel_size": stack.voxel_size,
                "significant_voxels": maps[-1].any(axis=0).sum(),
            }
        )
    if len(found) > 1:
        names = [f"{name}, {effect.name} people" for effect in found for name in names]
    return {
        "tests": tests,
        "model": "outcome",
        "mask": training.mask,
        "affine": stack.affine,
        "columns": view.columns,
        "reliability": {},
        "maps": {"significant": np.vstack(maps)},
        "names": names,
    }
