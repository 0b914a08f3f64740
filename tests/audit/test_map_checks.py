import nibabel as nib
import numpy as np
import pytest
from scipy.ndimage import zoom

from toy_maps import AFFINE, BRAIN, SHAPE, ToyStudy, save, toy_map

DATA = toy_map(3)
HEIGHT = np.arange(SHAPE[2])


@pytest.fixture
def toy(tmp_path):
    return ToyStudy(tmp_path)


def moved(*millimetres):
    return nib.affines.from_matvec(np.eye(3), millimetres) @ AFFINE


def lesion(seed):
    rng = np.random.default_rng(seed)
    data, (x, y, z) = np.zeros(SHAPE, np.float32), rng.integers(2, 10, 3)
    data[x : x + 3, y : y + 3, z : z + 3] = rng.uniform(0.1, 1, (3, 3, 3))
    return data


SPOILED = {
    "empty": (DATA * np.nan, AFFINE, "is empty"),
    "thresholded": (DATA * (np.abs(DATA) > 2), AFFINE, "thresholded"),
    "lightly thresholded": (DATA * (np.abs(DATA) > 0.5), AFFINE, "thresholded"),
    "positive half": (DATA.clip(0), AFFINE, "thresholded"),
    "slab": (DATA * (HEIGHT > 8), AFFINE, "covers only"),
    "a mask": (BRAIN.astype(np.uint8), AFFINE, "one value"),
    "100 times": (DATA * 100, AFFINE, "times the scale"),
    "a hundredth": (DATA / 100, AFFINE, "times the scale"),
    "origin lost": (DATA, np.diag([12.0, 12, 12, 1]), "not in MNI space"),
    "native": (DATA, moved(0, 30, 20), "does not line up"),
    "copy": (toy_map(0), AFFINE, "same values as m0.nii"),
    "rescaled copy": (2 * toy_map(0), AFFINE, "rescaled copy of m0.nii"),
    "rounded copy": (toy_map(0).round(2), AFFINE, "rescaled copy of m0.nii"),
    "mean of its class": (np.mean([*map(toy_map, (1, 5, 7, 9, 11))], axis=0), AFFINE, "summary"),
    "mean of all": (np.mean([toy_map(i) for i in range(12) if i != 3], axis=0), AFFINE, "summary"),
    "copy stored otherwise": (toy_map(0)[::-1], AFFINE * [-1, 1, 1, 1], "same values as m0.nii"),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_one_spoiled_map_is_refused_and_no_other(toy, fault):
    data, affine, message = SPOILED[fault]
    toy.put(3, data, affine)
    problems = toy.problems()
    assert all("row 5: m3.nii" in problem for problem in problems)
    assert any(message in problem for problem in problems)


@pytest.mark.parametrize(
    ("data", "note"),
    [(DATA * (HEIGHT > 4), "partial"), (DATA * 8, "unusual scale"), (np.abs(DATA), "one sign")],
)
def test_an_odd_map_is_noted(toy, data, note):
    toy.put(3, data)
    assert list(toy.notes()) == ["m3.nii"]
    assert any(note in text and "m3.nii" in text for text in toy.audit().notes)


def test_infinite_voxels_are_named_and_set_no_scale(toy):
    data = DATA.copy()
    data[7, 8, 6:8] = np.inf, -np.inf
    toy.put(3, data)
    assert toy.notes() == {"m3.nii": "infinite voxels set to 0 (2)"}
    assert toy.audit().inputs["scale"].max() < 1


def test_other_grids_and_rounded_affines_pass(toy):
    finer = AFFINE @ nib.affines.from_matvec(np.eye(3) / 2, [-0.25] * 3)
    toy.put(0, zoom(toy_map(0), 2, order=0), finer)
    toy.put(1, toy_map(1), AFFINE + np.pad(np.full((3, 4), 1e-4), ((0, 1), (0, 0))))
    assert toy.notes() == {}
    assert sorted({shape for shape, _ in toy.audit().maps.geometries}) == [SHAPE, (30, 36, 28)]


def test_a_field_of_view_that_differs_by_class_is_left_to_the_mask(toy):
    for i in range(1, 12, 2):
        toy.put(i, toy_map(i)[:, :, :6])
    assert any("differs by class" in note for note in toy.audit().notes)


def test_a_small_class_may_show_another_part_of_the_brain(toy):
    toy.table["label"] = ["a"] * 9 + ["b"] * 3
    toy.table["subject"] = range(12)
    for i in range(12):
        toy.put(i, toy_map(i) * (HEIGHT > 4 if i < 9 else HEIGHT < 8))
    assert set(toy.notes(folds=3)) == {"m9.nii", "m10.nii", "m11.nii"}


def test_a_masked_map_passes_among_unmasked_ones(tmp_path):
    toy = ToyStudy(tmp_path, lambda i: np.random.default_rng(i).normal(size=SHAPE))
    toy.put(3, DATA)
    assert toy.notes() == {}


def test_a_map_listed_twice_is_refused_even_among_lesions(tmp_path):
    toy = ToyStudy(tmp_path, lesion)
    toy.table.loc[3, "image"] = f"../{tmp_path.name}/m0.nii"
    [problem] = toy.problems()
    assert "listed twice" in problem and "row 5" in problem and "row 2" in problem


def test_lesions_may_be_equal_faint_or_empty_but_not_on_another_scale(tmp_path):
    toy = ToyStudy(tmp_path, lesion)
    toy.put(1, lesion(0))
    toy.put(2, lesion(2) / 100)
    toy.put(3, lesion(3) * 0)
    assert toy.audit().maps.zeros == "value"
    assert set(toy.notes()) == {"m1.nii", "m3.nii"}
    toy.put(4, lesion(4) * 255)
    for zeros in ("auto", "value"):
        assert all("m4.nii" in problem for problem in toy.problems(zeros=zeros))


def test_equal_tissue_maps_are_copies(tmp_path):
    toy = ToyStudy(tmp_path, lambda i: np.abs(np.tanh(toy_map(i % 11))))
    assert "same values" in toy.problems()[0]


def test_a_study_of_thresholded_maps_is_refused_once(tmp_path):
    toy = ToyStudy(tmp_path, lambda i: toy_map(i) * (np.abs(toy_map(i)) > 1.5))
    [problem] = toy.problems()
    assert "zeros=value" in problem
    assert toy.audit(zeros="value").maps.zeros == "value"


def test_a_study_of_empty_maps_is_not_taken_for_lesions(tmp_path):
    assert "all maps are empty" in ToyStudy(tmp_path, lambda i: DATA * 0).problems()[0]


def test_tilted_scanner_coordinates_are_native_space(toy):
    tilt = nib.affines.from_matvec(nib.eulerangles.euler2mat(x=0.1))
    image = nib.Nifti1Image(DATA, None)
    image.set_qform(tilt @ AFFINE, "scanner")
    image.to_filename(toy.folder / "m3.nii")
    assert "scanner coordinates" in toy.problems()[0]


def test_another_space_needs_a_mask_in_that_space(toy):
    far = moved(200, 0, 0)
    for i in range(12):
        toy.put(i, toy_map(i), far)
    assert len(toy.problems()) == 12
    mask = toy.folder / "mask.nii"
    assert toy.notes(mask=str(save(mask, BRAIN.astype(np.uint8), far))) == {}
    assert "no map has data" in toy.problems(mask=str(save(mask, BRAIN.astype(np.uint8))))[0]
    assert "empty" in toy.problems(mask=str(save(mask, DATA * 0, far)))[0]
    assert "negative" in toy.problems(mask=str(save(mask, DATA, far)))[0]


def test_a_small_cube_within_the_brain_passes(toy):
    for i in range(12):
        toy.put(i, np.random.default_rng(i).normal(size=(6, 6, 6)), np.diag([4.0, 4, 4, 1]))
    assert toy.notes() == {}


def test_a_mask_in_mni_space_excuses_no_map_in_another(toy):
    toy.table.loc[3, "image"] = "sub-1_space-T1w_z.nii"
    toy.put(3, DATA)
    [problem] = toy.problems(mask=str(save(toy.folder / "mask.nii", BRAIN.astype(np.uint8))))
    assert "space-T1w" in problem
