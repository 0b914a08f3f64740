import gzip
import tracemalloc
from itertools import permutations, product

import nibabel as nib
import numpy as np
import pytest
from scipy import integrate, special, stats

from cogstruct.data.images.opening import open_maps
from cogstruct.data.images.z_scores import t_to_z
from toy_maps import AFFINE, BRAIN, read_volume, refusal, save, toy_map

DATA = toy_map(0)


def assert_original(volume):
    np.testing.assert_array_equal(volume.data, DATA)
    np.testing.assert_allclose(volume.affine, AFFINE, atol=1e-4)
    assert volume.data.dtype == np.float32


def test_all_48_storage_orders_read_alike(tmp_path):
    for axes, flips in product(permutations(range(3)), product((1, -1), repeat=3)):
        stored = nib.Nifti1Image(DATA, AFFINE).as_reoriented(np.transpose([axes, flips]))
        stored.to_filename(tmp_path / "m.nii")
        assert_original(read_volume(tmp_path / "m.nii"))
        assert open_maps(tmp_path / "m.nii").shape == DATA.shape


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (nib.Nifti1Image, "m.nii.gz"),
        (nib.Nifti2Image, "m.nii"),
        (nib.Nifti1Pair, "m.img"),
        (nib.Nifti1Pair, "m.hdr"),
        (nib.MGHImage, "m.mgz"),
        (nib.Spm2AnalyzeImage, "m.img"),  # With its .mat file.
    ],
)
def test_file_formats_read_alike(tmp_path, kind, name):
    kind(DATA, AFFINE).to_filename(tmp_path / name)
    assert_original(read_volume(tmp_path / name))


@pytest.mark.parametrize("background", [np.nan, np.inf, -np.inf, -0.0])
def test_backgrounds_equal_zero_bit_for_bit(tmp_path, background):
    path = save(tmp_path / "m.nii", np.where(BRAIN, DATA.astype(float), background))
    assert read_volume(path).data.tobytes() == DATA.tobytes()


@pytest.mark.parametrize("extra", [(1,), (1, 1)])
def test_trailing_axes_of_one_are_3d(tmp_path, extra):
    assert_original(read_volume(save(tmp_path / "m.nii", DATA.reshape(DATA.shape + extra))))


@pytest.mark.parametrize("extra", [(2,), (1, 2)])  # AFNI uses the fifth axis.
def test_one_of_several_volumes_must_be_picked(tmp_path, extra):
    path = save(tmp_path / "m.nii.gz", np.stack([-DATA, DATA], -1).reshape(DATA.shape + extra))
    assert_original(read_volume(path, volume=1))
    assert "'volume' column" in refusal(read_volume, path)[0]
    assert "count from 0" in refusal(read_volume, path, volume=2)[0]


def test_integers_are_read_scaled(tmp_path):
    image = nib.Nifti1Image(np.full(DATA.shape, 7, np.int16), AFFINE)
    image.header.set_slope_inter(0.5, -1)
    image.to_filename(tmp_path / "m.nii")
    assert (read_volume(tmp_path / "m.nii").data == 2.5).all()


def with_forms(path, sform, qform):
    image = nib.Nifti1Image(DATA, None)
    image.set_sform(sform, 0 if sform is None else 4)
    image.set_qform(qform, 0 if qform is None else 1)
    image.to_filename(path)
    return path


def test_either_form_alone_is_enough(tmp_path):
    assert_original(read_volume(with_forms(tmp_path / "s.nii", AFFINE, None)))
    assert_original(read_volume(with_forms(tmp_path / "q.nii", None, AFFINE)))


@pytest.mark.parametrize(
    ("sform", "qform", "message"),
    [
        (None, None, "neither sform nor qform"),
        (AFFINE, np.diag([-1, 1, 1, 1]) @ AFFINE, "disagree on left and right"),
        (AFFINE, np.diag([-1, -1, 1, 1]) @ AFFINE, "disagree on left and right"),
    ],
)
def test_unknown_left_and_right_is_refused(tmp_path, sform, qform, message):
    [problem] = refusal(read_volume, with_forms(tmp_path / "m.nii", sform, qform))
    assert message in problem and "m.nii" in problem


def test_old_analyze_is_refused(tmp_path):
    nib.AnalyzeImage(DATA, AFFINE).to_filename(tmp_path / "m.img")
    assert "which side is left" in refusal(read_volume, tmp_path / "m.img")[0]


def flip_a_byte(content):
    packed = bytearray(gzip.compress(content, compresslevel=0))  # Stored, so it still unzips.
    packed[len(packed) // 2] ^= 1
    return bytes(packed)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("m.nii", lambda content: content[:2000]),
        ("m.nii", lambda content: content[:100]),
        ("m.nii", lambda content: b""),
        ("m.nii.gz", lambda content: gzip.compress(content)[:2500]),
        ("m.nii.gz", lambda content: b"<html>Not found</html>"),
        ("m.nii.gz", flip_a_byte),
        ("m.png", lambda content: content),
    ],
)
def test_damaged_files_are_refused_by_name(tmp_path, name, spoil):
    (tmp_path / name).write_bytes(spoil(save(tmp_path / "good.nii", DATA).read_bytes()))
    assert name in refusal(read_volume, tmp_path / name)[0]


@pytest.mark.parametrize(("lost", "given"), [("m.hdr", "m.img"), ("m.img", "m.hdr")])
def test_half_a_pair_is_refused(tmp_path, lost, given):
    nib.Nifti1Pair(DATA, AFFINE).to_filename(tmp_path / "m.img")
    (tmp_path / lost).unlink()
    assert lost[1:] in refusal(read_volume, tmp_path / given)[0]


@pytest.mark.parametrize("shape", [(30000, 30000, 30000), (1000, 1000, 1000), (9, 9, 9, 999, 999)])
def test_a_huge_header_is_refused_before_memory_is_taken(tmp_path, shape):
    header = nib.Nifti1Image(DATA, AFFINE).header
    header.set_data_shape(shape)
    (tmp_path / "m.nii").write_bytes(header.binaryblock + bytes(1000))
    tracemalloc.start()
    [problem] = refusal(read_volume, tmp_path / "m.nii")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "limits" in problem and peak < 1e7


def test_a_whole_brain_at_half_a_millimetre_is_within_the_limits(tmp_path):
    header = nib.Nifti1Image(DATA, AFFINE).header
    header.set_data_shape((364, 436, 364))
    (tmp_path / "m.nii").write_bytes(header.binaryblock + bytes(1000))
    assert open_maps(tmp_path / "m.nii").shape == (364, 436, 364)


@pytest.mark.parametrize("dof", [1, 12.5, 200])
def test_t_to_z_keeps_the_tail_probability(dof):
    t = np.linspace(-8, 8, 33)
    expected = np.sign(t) * stats.norm.isf(stats.t.sf(np.abs(t), dof))
    np.testing.assert_allclose(t_to_z(t, dof), expected, atol=1e-9)


@pytest.mark.parametrize(("t", "dof"), [(85, 200), (85, 1000), (85, 1e5), (40, 1e6), (1e30, 30)])
def test_extreme_t_agrees_with_the_integrated_density(t, dof):
    peak = stats.t.logpdf(t, dof)
    width = (dof + t**2) / ((dof + 1) * t)
    area, _ = integrate.quad(lambda u: np.exp(stats.t.logpdf(t + u * width, dof) - peak), 0, 200)
    z = t_to_z(np.array([t, -t]), dof)
    assert special.log_ndtr(-z[0]) == pytest.approx(peak + np.log(area * width), rel=1e-5)
    assert z[1] == -z[0]


def test_an_spm_header_converts_t_maps_but_not_atlases(tmp_path):
    for name, data in (("t.nii", DATA), ("atlas.nii", np.round(DATA * 9))):
        image = nib.Nifti1Image(data, AFFINE)
        image.header["descrip"] = "SPM{T_[18.0]} - contrast 1: faces"
        image.to_filename(tmp_path / name)
    np.testing.assert_allclose(read_volume(tmp_path / "t.nii").data, t_to_z(DATA, 18), rtol=1e-6)
    assert_original(read_volume(tmp_path / "t.nii", dof=np.inf))
    np.testing.assert_array_equal(read_volume(tmp_path / "atlas.nii").data, np.round(DATA * 9))
