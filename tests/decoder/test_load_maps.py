import nibabel as nib
import numpy as np
import pytest

from cogstruct import load_maps
from toy_maps import AFFINE, BRAIN, SHAPE, ToyStudy, refusal, save, toy_map


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ToyStudy(tmp_path)


def test_a_dataframe_paths_and_images_give_what_the_file_gives(toy):
    toy.table = toy.table.assign(age=np.arange(12.0), site=["007", "7"] * 6)[::-1]
    maps, paths = load_maps(toy.source().maps, 20), list(toy.table["image"])
    assert maps.table[["age", "site"]].equals(toy.table[["age", "site"]].reset_index(drop=True))
    assert load_maps(toy.table, 20).table.equals(maps.table.set_axis(toy.table.index))
    for given in (toy.table.set_index("subject"), paths, [nib.load(path) for path in paths]):
        assert np.array_equal(load_maps(given, 20).values, maps.values)
    assert "subject" not in load_maps(paths, 20).table


@pytest.mark.parametrize("masked", [False, True])
def test_like_gives_the_training_columns_whatever_the_new_maps_cover(toy, masked):
    mask = nib.Nifti1Image((BRAIN & (np.indices(SHAPE)[0] < 8)).astype("u1"), AFFINE)
    maps = load_maps(toy.table, 20, mask if masked else None)
    toy.put(1, toy_map(1) * (np.indices(SHAPE)[2] > 6))
    with pytest.warns(UserWarning, match="1 of 3 maps"):
        new = load_maps(toy.table.iloc[[5, 1, 0]].drop(columns="subject"), like=maps)
    assert np.array_equal(new.values[[0, 2]], maps.values[[5, 0]])
    assert new.table["label"].tolist() == ["b", "b", "a"]
    assert new.table["flags"].str.contains("little coverage").tolist() == [False, True, False]
    assert np.array_equal(maps.paint(new.values[0]).get_fdata()[maps.mask], new.values[0])


def test_like_refuses_another_space_and_a_grid_of_its_own(toy):
    maps, native = load_maps(toy.table, 20), save(toy.folder / "a_space-T1w_z.nii", toy_map(0))
    assert "not in MNI" in refusal(load_maps, native, like=maps)[0]
    assert "Leave them out" in refusal(load_maps, toy.table, 8, like=maps)[0]


@pytest.mark.parametrize("key", ["confounds", "center", "lable"])
def test_a_key_that_would_change_no_value_is_refused(toy, key):
    assert f"does not take '{key}'" in refusal(load_maps, toy.table, **{key: "subject"})[0]
