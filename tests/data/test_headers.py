"""What a file says that it holds is believed."""

import nibabel as nib
import numpy as np
import pytest

from cogstruct.data.images.z_scores import t_to_z
from toy_maps import AFFINE, SHAPE, ToyStudy, contents, read_volume, toy_map

LABELS = ["a#0_Coef", "a#0_Tstat", "b#0_Coef", "b#0_Tstat"]
SYMBOLS = "none;Ttest(9);none;Ttest(9)"


@pytest.fixture
def toy(tmp_path):
    return ToyStudy(tmp_path)


def with_intent(toy, i, *intent):
    image = nib.Nifti1Image(toy_map(i), AFFINE)
    image.header.set_intent(*intent)
    image.to_filename(toy.folder / f"m{i}.nii")


def bricks(person):
    return np.stack(
        [toy_map(2 * person + k) + toy_map(99 + k) * t for k in (0, 1) for t in (0, 1)], -1
    )


def write_brik(stem, data, labels, space="MNI", factors=(0, 0, 0, 0)):
    attributes = {
        "DATASET_RANK": [3, data.shape[3]],
        "DATASET_DIMENSIONS": SHAPE,
        "BRICK_TYPES": [3 if data.dtype == np.float32 else 1] * data.shape[3],
        "BRICK_FLOAT_FACS": np.array(factors, float),
        "DELTA": [12.0, -12.0, 12.0],
        "IJK_TO_DICOM_REAL": (AFFINE[:3] * [[-1], [-1], [1]]).ravel(),
        "BYTEORDER_STRING": "LSB_FIRST",
        "TEMPLATE_SPACE": space,
        "BRICK_LABS": "~".join(labels),
        "BRICK_STATSYM": SYMBOLS,
    }
    blocks = []
    for name, value in attributes.items():
        if isinstance(value, str):
            kind, text = "string", f"'{value}~"
        else:
            kind = "float" if isinstance(value[0], float) else "integer"
            text = " ".join(map(str, value))
        blocks.append(f"\ntype = {kind}-attribute\nname = {name}\ncount = {len(value)}\n{text}\n")
    stem.with_suffix(".HEAD").write_text("".join(blocks))
    stem.with_suffix(".BRIK").write_bytes(data.tobytes("F"))


def write_nifti(stem, data, labels):
    image = nib.Nifti1Image(data[:, :, :, None], AFFINE)
    text = "".join(
        f'<AFNI_atr\n ni_type="String"\n atr_name="{name}" >\n "{value}"\n</AFNI_atr>\n'
        for name, value in {"BRICK_LABS": "~".join(labels), "BRICK_STATSYM": SYMBOLS}.items()
    )
    image.header.extensions.append(nib.nifti1.Nifti1Extension(4, text.encode()))
    image.to_filename(stem.with_suffix(".nii"))


def afni_study(toy, write, name):
    for person in range(6):
        write(toy.folder / f"s{person}+tlrc", bricks(person), LABELS)
    toy.table["image"] = [
        name.format(s=i // 2, n=2 * (i % 2), label=LABELS[2 * (i % 2)]) for i in range(12)
    ]


def test_the_intent_converts_t_and_refuses_another_statistic(toy):
    for i in range(12):
        with_intent(toy, i, *(("t test", (8,)) if i % 2 else ("z score",)))
    study = toy.audit()
    assert study.maps.read(1).data == pytest.approx(t_to_z(toy_map(1), 8), rel=1e-6)
    assert np.array_equal(study.maps.read(0).data, toy_map(0))
    with_intent(toy, 6, "estimate")
    [problem] = toy.problems()
    assert "row 8" in problem and "map of effect" in problem


def test_a_t_map_whose_header_has_no_dof_asks_for_them(toy):
    for i in range(12):
        with_intent(toy, i, *(("z score",) if i else ("t test", (0,))))
    assert "dof column" in toy.problems()[0]


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (write_brik, "s{s}+tlrc.HEAD[{n}]"),
        (write_brik, "s{s}+tlrc'[{n}]'"),
        (write_brik, "s{s}+tlrc.BRIK[{label}]"),
        (write_nifti, "s{s}+tlrc.nii[{n}]"),
        (write_nifti, "s{s}+tlrc.nii[{label}]"),
    ],
)
def test_afnis_volumes_read_as_plain_maps(toy, write, name):
    expected = contents(toy.audit())
    afni_study(toy, write, name)
    assert contents(toy.audit()) == expected


def test_each_sub_brick_has_its_own_scale_and_dof(tmp_path):
    stored = (1000 * bricks(0)).astype(np.int16)
    write_brik(tmp_path / "s+tlrc", stored, LABELS, factors=(0, 0.001, 0.5, 0))
    path = tmp_path / "s+tlrc.HEAD"
    assert read_volume(path, 1).data == pytest.approx(t_to_z(stored[..., 1] / 1000, 9), rel=1e-5)
    assert np.array_equal(read_volume(path, 2).data, stored[..., 2] / 2)


@pytest.mark.parametrize("write", [write_brik, write_nifti])
def test_a_row_that_takes_another_statistic_or_condition_is_refused(toy, write):
    afni_study(toy, write, "s{s}+tlrc.HEAD[{n}]" if write is write_brik else "s{s}+tlrc.nii[{n}]")
    toy.table["label"] = ["first", "second"] * 6
    write(toy.folder / "s1+tlrc", bricks(1), LABELS[2:] + LABELS[:2])
    assert ["seems to be meant" in problem for problem in toy.problems()] == [True, True]
    toy.table.loc[2:3, "image"] = [
        toy.table["image"][2].replace("[0]", f"[{label}]") for label in LABELS[::2]
    ]
    assert len(toy.audit().table) == 12
    toy.table.loc[0, "image"] = toy.table["image"][0].replace("[0]", "[1]")
    [problem] = toy.problems()
    assert "row 2" in problem and "among maps of effect" in problem


def test_classes_that_are_named_as_each_others_sub_bricks_are_refused(toy):
    afni_study(toy, write_brik, "s{s}+tlrc[{n}]")
    toy.table["label"] = ["b", "a"] * 6
    assert len(toy.problems()) == 12


@pytest.mark.parametrize("space", ["ORIG", "TT_N27"])
def test_a_header_that_names_another_space_is_refused(toy, space):
    afni_study(toy, write_brik, "s{s}+tlrc[{n}]")
    write_brik(toy.folder / "s0+tlrc", bricks(0), LABELS, space)
    assert all("not in MNI space" in problem for problem in toy.problems())
