import numpy as np

from cogstruct import load_maps
from toy_maps import BRAIN, SHAPE, ToyStudy, save, toy_map


def test_a_field_of_view_that_differs_by_label_is_left_out(tmp_path):
    whole = load_maps(ToyStudy(tmp_path / "whole").source().maps, voxel_size=12)
    seen = np.indices(SHAPE)[2] > 3
    study = ToyStudy(tmp_path / "cut", lambda i: toy_map(i) * (seen if i % 2 else 1))
    assert (whole.mask & ~seen).any()
    assert np.array_equal(load_maps(study.source().maps, voxel_size=12).mask, whole.mask & seen)


def test_lesion_maps_keep_the_voxels_that_vary(tmp_path):
    front = np.indices(SHAPE)[1] > 8
    study = ToyStudy(tmp_path, lambda i: ((toy_map(i) > 1) & front).astype(np.float32))
    maps = load_maps(study.source().maps, voxel_size=12)
    assert not (maps.mask & ~front).any()
    assert maps.values.std(axis=0).min() > 0
    assert np.mean(maps.values == 0) > 0.7


def test_columns_are_the_given_masks_cells_in_c_order(tmp_path):
    chosen = BRAIN & (np.indices(SHAPE)[0] < 6)
    mask = save(tmp_path / "mask.nii", chosen.astype(np.uint8))
    maps = load_maps(ToyStudy(tmp_path).source().maps, voxel_size=12, mask=mask)
    assert np.array_equal(maps.mask, chosen)
    assert np.array_equal(maps.values, [toy_map(i)[chosen] for i in range(12)])
