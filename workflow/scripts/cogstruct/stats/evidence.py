"""The permutation tests on a study, with no setting chosen by how well it predicts."""

import numpy as np
import pandas as pd

from cogstruct.data.stack import Stack
from cogstruct.models.folds import blind_splits
from cogstruct.stats.detail import Detail
from cogstruct.stats.effects import effects
from cogstruct.stats.map_set import MapSet
from cogstruct.stats.permutation import ALPHA, decoding_test, voxel_test
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.view import View, usable_columns

TEST_VOXEL_SIZE = 8.0
N_FOLDS = 5


def fixed_view(design: Design, stacks: list[Stack]) -> View:
    """Of all maps. The outcome only takes voxels away, those whose cover would tell it."""
    everything = design.training_rows(ALL)
    nearest = sorted(stacks, key=lambda s: abs((s.space.voxel_size or 0) - TEST_VOXEL_SIZE))
    stack = next((s for s in nearest if usable_columns(design, s, everything).any()), nearest[0])
    return View(design, stack, everything)


def weigh_evidence(
    design: Design, stacks: list[Stack], permutations: int, seed: int, fine: Stack | None = None
) -> tuple[pd.DataFrame, MapSet]:
    """A test for each effect, and the significant voxels of ``fine``. Two effects share the 5%."""
    detail = Detail(view := fixed_view(design, stacks), fine)
    values, scaling = view.take(view.rows), "none" if view.space.is_sparse else "voxels"
    names, found = design.output_names, effects(design)
    tests, maps = [], []
    for effect in found:
        # Twice the permutations for two tests keep the least p-value within reach.
        orders = effect.orders(len(found) * (permutations + 1) - 1, seed)
        cases = effect.cases(values)
        folds = ((*split, cases) for split in blind_splits(effect.families, N_FOLDS, seed))
        test = decoding_test(folds, effect, orders, scaling)
        r, p_values = voxel_test(detail.blocks, effect, orders)
        maps.append(np.where(len(found) * p_values <= ALPHA + 1e-12, r, 0))
        tests.append(
            {"effect": effect.name}
            | test
            | {
                "p_value": min(len(found) * test["p_value"], 1.0),
                "voxel_size": view.space.voxel_size,
                "significant_voxels": maps[-1].any(axis=0).sum(),
            }
        )
    if len(found) > 1:
        among = f"values of {design.roles['split']}" if design.has_few_people else "people"
        names = [f"{name}, {effect.name} {among}" for effect in found for name in names]
    significant = MapSet("outcome", detail.space, names, {"significant": np.vstack(maps)})
    return pd.DataFrame(tests), significant
