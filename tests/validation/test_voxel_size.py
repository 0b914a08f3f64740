import numpy as np
import pytest

from cogstruct.data.stack import Stack
from cogstruct.spaces.voxels import Voxels
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.tuning import Search
from cogstruct.validation.voxel_size import chosen_stack, sweep


@pytest.mark.parametrize(("fine_signal", "expected"), [(3, 5), (0, 20)])
def test_only_some_models_take_the_finer_size_and_only_if_it_is_no_worse(fine_signal, expected):
    rng, codes = np.random.default_rng(0), np.arange(60) % 2

    def stack(size, signal):
        values = rng.normal(size=(60, 27)) + signal * codes[:, None]
        return Stack(
            values.astype("f"), Voxels(np.ones((3, 3, 3), bool), np.diag([size] * 3 + [1]))
        )

    design = Design("label", codes.astype(str), np.arange(60) // 2)
    stacks = [stack(20, 3), stack(5, fine_signal)]
    sizes = sweep(design, stacks, ALL, Search())
    models = ("medlda", "concept", "shrinkage_lda", "bsl")
    found = [chosen_stack(stacks, sizes, model).space.voxel_size for model in models]
    assert found == [20, expected, expected, expected]
    sizes = sweep(Design("target", codes * 1.0, design.subjects), stacks, ALL, Search())
    assert chosen_stack(stacks, sizes, "bsl").space.voxel_size == 5
