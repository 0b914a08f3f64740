"""What storage and resampling leave behind is no data."""

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

from cogstruct import load_maps
from cogstruct.data.images.opening import read_mask
from toy_maps import AFFINE, BRAIN, SHAPE, ToyStudy, contents, read_volume, save, toy_map

HEIGHT = np.indices(SHAPE)[2]


def splined(data):
    return ndimage.shift(data.astype(np.float32), (0.3, 0.4, 0.2), order=3)


def lesion(seed):
    rng = np.random.default_rng(seed)
    distances = np.linalg.norm(np.indices(SHAPE).T - rng.uniform(4, 10, 3), axis=-1).T
    return (distances < rng.uniform(1.5, 3.2)).astype(np.float32)


def cut_by_class(i):
    return (toy_map(i) + BRAIN) * (4 * (i % 2) < HEIGHT)


@pytest.mark.parametrize("kind", [np.int16, np.uint8])
@pytest.mark.parametrize("saved_again_as_float", [False, True])
def test_maps_stored_as_integers_keep_their_background(tmp_path, kind, saved_again_as_float):
    toy = ToyStudy(tmp_path, cut_by_class)
    expected = load_maps(toy.source().maps, 12)
    for i in range(12):
        nib.Nifti1Image(cut_by_class(i), AFFINE, dtype=kind).to_filename(tmp_path / f"m{i}.nii")
        stored = nib.load(tmp_path / f"m{i}.nii", mmap=False).get_fdata()
        assert stored[0, 0, 0] != 0
        if saved_again_as_float:
            toy.put(i, stored)
    maps = load_maps(toy.source().maps, 12)
    assert not (maps.mask & ~expected.mask).any()
    assert maps.mask.sum() > 0.95 * expected.mask.sum()
    assert maps.values == pytest.approx(expected.values[:, maps.mask[expected.mask]], abs=0.03)


def test_the_background_of_accuracy_less_chance_is_no_data(tmp_path):
    above_chance = 0.03 * toy_map(0)
    path = save(tmp_path / "m.nii", np.where(BRAIN, above_chance, np.float32(-0.5)))
    assert np.array_equal(read_volume(path).data, above_chance)


def test_a_background_of_whole_numbers_is_no_data_either(tmp_path):
    percent = np.round(7 * toy_map(0))
    path = save(tmp_path / "m.nii", np.where(BRAIN, percent, np.float32(-50)))
    assert np.array_equal(read_volume(path).data, percent)


def test_a_background_of_chance_leaves_chance_within_the_brain(tmp_path):
    accuracy = np.round(20 + 3 * toy_map(0)) / 40
    read = read_volume(save(tmp_path / "m.nii", accuracy)).data
    core = ndimage.minimum_filter(BRAIN, 3)
    assert (accuracy[core] == 0.5).any()
    assert np.array_equal(read[core], accuracy[core])
    assert not read[~ndimage.maximum_filter(BRAIN, 3)].any()


@pytest.mark.parametrize(("seen", "mean"), [(BRAIN, 0), (BRAIN, 0.1), (BRAIN & (HEIGHT > 7), 0)])
def test_a_seeds_connectivity_is_no_lesion(tmp_path, seen, mean):
    brain = ndimage.zoom(seen, 3, order=0)
    data = (mean + 0.03 * np.random.default_rng(0).normal(size=brain.shape)) * brain
    data[20:23, 25:28, 27:30] = 1
    data = splined(data)
    read = read_volume(save(tmp_path / "m.nii", data, AFFINE @ np.diag([1 / 3] * 3 + [1]))).data
    core = ndimage.minimum_filter(brain, 3)
    assert np.array_equal(read[core], data[core])


def test_lesions_that_a_spline_resampled_read_as_clean_ones(tmp_path):
    ringing = ToyStudy(tmp_path / "ringing", lambda i: splined(lesion(i)))
    clean = ToyStudy(tmp_path / "clean", lambda i: (splined(lesion(i)) > 0.5).astype(np.uint8))
    assert contents(ringing.audit()) == contents(clean.audit())
    assert ringing.audit().maps.zeros == "value"


@pytest.mark.parametrize(
    "resample",
    [lambda data: splined(data).clip(0, 1), lambda data: ndimage.gaussian_filter(data, 1)],
)
def test_lesions_with_soft_edges_keep_their_fractions(tmp_path, resample):
    toy = ToyStudy(tmp_path, lambda i: resample(lesion(i)))
    assert toy.audit().maps.zeros == "value"
    assert read_volume(tmp_path / "m0.nii").data == pytest.approx(resample(lesion(0)), abs=2e-4)


def test_a_splines_ripples_around_a_brain_are_no_data(tmp_path):
    brain = ndimage.zoom(BRAIN, 3, order=0)
    data = splined(np.random.default_rng(0).normal(size=brain.shape) * brain)
    read = read_volume(save(tmp_path / "m.nii", data, AFFINE @ np.diag([1 / 3] * 3 + [1]))).data
    assert np.count_nonzero(data) > 3 * brain.sum()
    assert not read[~ndimage.maximum_filter(brain, 5)].any()
    core = ndimage.minimum_filter(brain, 3)
    assert np.array_equal(read[core], data[core])


@pytest.mark.parametrize("level", [1, 255])
@pytest.mark.parametrize("lowest", [-np.inf, 0])
def test_a_resampled_mask_keeps_its_size(tmp_path, level, lowest):
    mask = read_mask(save(tmp_path / "mask.nii", level * splined(BRAIN).clip(lowest)))
    assert np.mean((mask.data > 0) != (splined(BRAIN) > 0.5)) < 0.005


@pytest.mark.parametrize("values", [HEIGHT + 1, 3.1 + 2 * HEIGHT, 0.3])
def test_an_atlas_or_a_thresholded_map_masks_with_all_of_its_voxels(tmp_path, values):
    mask = read_mask(save(tmp_path / "mask.nii", (BRAIN * values).astype(np.float32)))
    assert np.array_equal(mask.data, BRAIN)


@pytest.mark.parametrize("seen", [BRAIN, BRAIN & (HEIGHT > 8)], ids=["brain", "slab"])
def test_accuracy_maps_are_no_lesions(tmp_path, seen):
    assert (
        ToyStudy(tmp_path, lambda i: (0.5 + 0.03 * toy_map(i)) * seen).audit().maps.zeros
        == "missing"
    )


@pytest.mark.parametrize("voxel_size", [12, 15, 20])
def test_a_cut_in_one_class_of_accuracy_maps_leaves_no_trace(tmp_path, voxel_size):
    toy = ToyStudy(tmp_path, lambda i: (0.5 + 1e-3 * toy_map(i)) * BRAIN * (4 * (i % 2) < HEIGHT))
    values = load_maps(toy.source().maps, voxel_size).values
    assert values.shape[1] > 50
    assert np.abs(values[::2].mean(axis=0) - values[1::2].mean(axis=0)).max() < 3e-3
