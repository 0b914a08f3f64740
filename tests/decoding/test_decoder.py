import json

import numpy as np
import pytest

from cogstruct import archive, cli
from cogstruct.decoder import FORMAT_VERSION, Decoder
from saved_models import FIXTURES, KINDS, MASK, decoder, simulated_map
from toy_maps import AFFINE, refusal, save, toy_map

CURRENT = FIXTURES / f"format-{FORMAT_VERSION}"
CONCEPT = CURRENT / "concept-label.npz"


def attributes(item):
    """The names of all that a saved model holds."""
    if not hasattr(item, "__dict__"):
        return None
    return type(item).__name__, {name: attributes(part) for name, part in vars(item).items()}


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("format-*/*.npz")), ids=lambda f: f.stem)
def test_a_model_of_any_released_format_gives_the_answer_that_it_gave(file):
    answer = Decoder.load(file).decode(simulated_map(100)[MASK])
    assert answer == pytest.approx(json.loads(file.with_suffix(".json").read_text()), abs=1e-4)


@pytest.mark.parametrize(("name", "kind"), KINDS)
def test_a_saved_model_is_the_fitted_one_in_the_current_format(name, kind, tmp_path):
    (fitted := decoder(name, kind)).save(tmp_path / "model.npz")
    loaded, values = Decoder.load(tmp_path / "model.npz"), simulated_map(100)[MASK]
    assert loaded.decode(values) == fitted.decode(values)
    assert loaded.decode(values)["predicted"] == pytest.approx(
        "b" if kind == "label" else 1, abs=0.4
    )
    assert attributes(loaded) == attributes(Decoder.load(CURRENT / f"{name}-{kind}.npz"))


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("format-1/*.npz")), ids=lambda f: f.stem)
def test_an_older_model_opens_whole(file):
    assert attributes(Decoder.load(file)) == attributes(Decoder.load(CURRENT / file.name))


def test_a_map_on_another_grid_and_in_any_batch_gets_the_same_answer(tmp_path, capsys):
    def rows(*images):
        cli.decode(str(CONCEPT), list(map(str, images)), dof=None)
        return [row.split("\t")[1:] for row in capsys.readouterr().out.splitlines()[1:]]

    plain = save(tmp_path / "plain.nii", simulated_map(100))
    mirror = np.array([[-1, 0, 0, 16], [0, 1, 0, -2], [0, 0, 1, -2], [0, 0, 0, 1]])
    turned = save(tmp_path / "turned.nii", np.pad(simulated_map(100), 2)[::-1], AFFINE @ mirror)
    loud = save(tmp_path / "loud.nii", 100 * simulated_map(101))
    assert rows(plain) == rows(loud, turned, loud)[1:2]


@pytest.mark.parametrize(
    ("flag", "data"),
    [
        ("", simulated_map(100)),
        ("other scale", 10 * simulated_map(100)),
        ("little coverage", simulated_map(100) * (np.indices(MASK.shape)[0] < 8)),
        ("poor fit", 2 * toy_map(100)),
    ],
)
def test_a_map_unlike_the_training_maps_is_flagged(flag, data, tmp_path):
    [row] = Decoder.load(CONCEPT).decode_file(save(tmp_path / "new.nii", data))
    assert row["flags"] == flag


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"text", lambda b: b[:-9000] + bytes(50) + b[-8950:]],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "model.npz").write_bytes(damage(CONCEPT.read_bytes()))
    assert "is damaged" in refusal(Decoder.load, tmp_path / "model.npz")[0]


def test_a_newer_file_is_refused(tmp_path):
    archive.save(tmp_path / "model.npz", {"format_version": FORMAT_VERSION + 1})
    assert "Upgrade cogstruct" in refusal(Decoder.load, tmp_path / "model.npz")[0]


def test_a_file_cannot_name_a_class_that_is_no_estimator_of_ours(tmp_path):
    manifest = json.dumps({"estimator": ["cogstruct.files", "Path", {"dict": {}}]})
    np.savez(tmp_path / "model.npz", manifest=np.frombuffer(manifest.encode(), np.uint8))
    with pytest.raises(ValueError, match="not a cogstruct estimator"):
        archive.load(tmp_path / "model.npz")
