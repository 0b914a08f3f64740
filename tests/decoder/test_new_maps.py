"""A new map is read and checked as the training maps were."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from cogstruct import Decoder, cli
from projects import labelled_study
from toy_maps import AFFINE, BRAIN, SHAPE, refusal, save, toy_map

A, B = (toy_map(500 + code) + 1.5 * toy_map(1000 + code).clip(0) for code in (0, 1))


def trained(folder, table, **keys):
    Decoder("svm", voxel_size=20, **keys).fit(table, table["label"]).save(folder / "model.npz")
    return Decoder.load(folder / "model.npz")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = labelled_study(tmp_path_factory.mktemp("study"), "ab", n_people=20)
    table = pd.read_csv(path, sep="\t")
    return table.assign(dof=1000, image=[path.parent / name for name in table["image"]])


@pytest.fixture(scope="module")
def model(table, tmp_path_factory):
    return trained(tmp_path_factory.mktemp("model"), table)


def test_each_volume_gets_a_row_and_one_can_be_picked(model, tmp_path):
    path = save(tmp_path / "new.nii.gz", np.stack([A, B], -1)[:, :, :, None])
    rows = model.decode_file(path)
    assert [(row["image"], row["predicted"], row["flags"]) for row in rows] == [
        (f"{path}[0]", "a", ""),
        (f"{path}[1]", "b", ""),
    ]
    assert model.decode_file(f"{path}[1]") == rows[1:]
    assert model.decode_file(f"{path},1") == [rows[0] | {"image": f"{path},1"}]


@pytest.mark.parametrize(
    ("flag", "data", "move"),
    [
        ("opposite sign", -A, np.eye(4)),
        ("constant", BRAIN.astype(np.float32), np.eye(4)),
        ("constant", np.ones(SHAPE), np.eye(4)),
        ("thresholded", A * (np.abs(A) > 1), np.eye(4)),
        ("displaced", A, nib.affines.from_matvec(np.eye(3), [0, 16, 0])),
        ("perhaps another space", A, nib.affines.from_matvec(nib.eulerangles.euler2mat(x=0.35))),
    ],
)
def test_an_odd_map_is_flagged(model, tmp_path, flag, data, move):
    [row] = model.decode_file(save(tmp_path / "new.nii", data, move @ AFFINE))
    assert flag in row["flags"].split("; ")


@pytest.mark.parametrize(
    ("name", "message"), [("sub-1_space-T1w_z.nii", "not in MNI"), ("cope1.nii", "map of effect")]
)
def test_another_space_or_statistic_is_refused_as_the_audit_does(model, tmp_path, name, message):
    assert message in refusal(model.decode_file, save(tmp_path / name, A))[0]


def test_nothing_outside_the_users_mask_reaches_an_answer(table, tmp_path):
    chosen = BRAIN & (np.indices(SHAPE)[0] < 6)
    mask = save(tmp_path / "mask.nii", chosen.astype(np.uint8))
    model = trained(tmp_path, table, mask=str(mask))
    first, second = (
        model.decode_file(save(tmp_path / "new.nii", data)) for data in (A, np.where(chosen, A, B))
    )
    assert first == second


def test_features_are_decoded_in_their_own_units(tmp_path):
    labels = np.array(["a", "b"] * 15)
    values = np.random.default_rng(0).normal(size=(30, 4)) + np.outer(labels == "a", [6, 0, 0, 0])
    table = pd.DataFrame(values * [1e-3, 1, 1, 1e3]).add_prefix("roi").assign(label=labels)
    table.to_csv(tmp_path / "f.csv", index=False)
    model = trained(tmp_path, table.assign(subject=table.index))
    assert [row["predicted"] for row in model.decode_file(tmp_path / "f.csv")] == list(labels)
    assert "dof is for t maps" in refusal(model.decode, tmp_path / "f.csv", dof=20)[0]


def test_a_map_on_another_grid_and_in_any_batch_gets_the_same_answer(model, tmp_path, capsys):
    def rows(*images):
        cli.decode(str(tmp_path / "model.npz"), list(map(str, images)), dof=None)
        return [row.split("\t")[1:] for row in capsys.readouterr().out.splitlines()[1:]]

    model.save(tmp_path / "model.npz")
    mirror = np.array([[-1, 0, 0, 16], [0, 1, 0, -2], [0, 0, 1, -2], [0, 0, 0, 1]])
    turned = save(tmp_path / "turned.nii", np.pad(A, 2)[::-1], AFFINE @ mirror)
    loud = save(tmp_path / "loud.nii", 100 * B)
    plain = save(tmp_path / "plain.nii", A)
    (first,), (second,) = rows(plain), rows(turned)
    assert rows(loud, plain, turned, loud)[1:3] == [first, second]
    assert (first[0], first[-1]) == (second[0], second[-1])
    # Another grid sums its float32 values in another order.
    assert np.allclose(np.float64(first[1:-1]), np.float64(second[1:-1]), rtol=1e-5, atol=0)


def test_every_file_that_cannot_be_read_is_named(model, tmp_path):
    good, absent = save(tmp_path / "good.nii", A), tmp_path / "absent.nii"
    (text := tmp_path / "text.nii").write_text("no image")
    first, second = refusal(model.decode, [good, absent, text])
    assert str(absent) in first and str(text) in second
