import json
import re
from dataclasses import fields

import numpy as np
import pytest

from cogstruct import Decoder, archive
from cogstruct.decoder import retired
from cogstruct.decoder.file import FORMAT_VERSION
from cogstruct.models.predictor import Predictor
from cogstruct.models.registry import MODELS
from cogstruct.spaces.space import Space
from saved_models import FIXTURES, KINDS, answers, fitted
from saved_studies import signed_map
from toy_maps import SHAPE, refusal, save, toy_map

CURRENT = FIXTURES / f"format-{FORMAT_VERSION}"
CONCEPT = CURRENT / "lesion-classes/concept.npz"
STUDY_OF = {"label": "masked", "target": "lesions"}
EVERY_MODEL = [(STUDY_OF[kind], name) for name, model in MODELS.items() for kind in model.outcomes]


def each_fixture(pattern):
    files = sorted(FIXTURES.glob(pattern))
    assert files
    return pytest.mark.parametrize("file", files, ids=lambda f: str(f.relative_to(FIXTURES)))


def pinned(file):
    return json.loads(file.with_suffix(".json").read_text())


def records(item):
    """The tag and the fields of each record in a manifest."""
    if isinstance(item, dict) and "record" in item:
        yield item["record"][0], list(item["record"][1]["dict"])
    for part in item.values() if isinstance(item, dict) else item if isinstance(item, list) else ():
        yield from records(part)


@each_fixture("format-*/*/*.npz")
def test_a_model_of_any_released_format_gives_the_rows_that_it_gave(file, tmp_path):
    decoder = Decoder.load(file)
    decoder.save(tmp_path / "again.npz")
    rows = answers(decoder, file.parent.name, tmp_path)
    assert rows == answers(Decoder.load(tmp_path / "again.npz"), file.parent.name, tmp_path)
    for row, expected in zip(rows, pinned(file), strict=True):
        if not any(name.startswith("loading_") for name in expected):  # a later release's columns
            row = {name: cell for name, cell in row.items() if not name.startswith("loading_")}
        assert list(row) == list(expected)
        assert row == pytest.approx(expected, abs=1e-4)


@each_fixture("format-*/*.npz")
def test_every_model_of_the_older_formats_gives_its_answer_and_its_maps(file, tmp_path):
    decoder = Decoder.load(file)
    [row] = decoder.decode_file(image := save(tmp_path / "new.nii", signed_map(100)))
    assert row == pytest.approx({"image": str(image)} | pinned(file), abs=1e-4)
    mask = decoder.trained_.space.mask
    maps = next(iter(decoder.maps_.values())).get_fdata()[mask].T
    if "target" in file.stem:
        other = decoder.decode(save(image, signed_map(101)))["predicted"].item()
        change = maps @ (signed_map(101) - signed_map(100))[mask]
        assert change == pytest.approx(other - row["predicted"], abs=1e-4)
    else:  # each topic, or set of weights, is like some class's maps
        planted = np.array([signed_map(k) + signed_map(k + 3) for k in range(3)])[:, mask]
        assert np.corrcoef(maps, planted)[:-3, -3:].max(axis=1).min() > 0.4


@pytest.mark.parametrize(
    ("flag", "data"),
    [
        ("", signed_map(100)),
        ("other scale", 10 * signed_map(100)),
        ("little coverage", signed_map(100) * (np.indices(SHAPE)[0] < 8)),
        ("poor fit", 2 * toy_map(100)),
    ],
)
def test_a_map_unlike_the_training_maps_is_flagged(flag, data, tmp_path):
    decoder = Decoder.load(FIXTURES / "format-2/concept-label.npz")
    [row] = decoder.decode_file(save(tmp_path / "new.nii", data))
    assert row["flags"] == flag


@pytest.mark.parametrize(("study", "model"), sorted({*KINDS, *EVERY_MODEL}))
def test_a_saved_model_is_the_fitted_one(study, model, tmp_path):
    (decoder := fitted(study, model, tmp_path)).save(tmp_path / "model.npz")
    loaded = Decoder.load(tmp_path / "model.npz")
    assert answers(loaded, study, tmp_path) == answers(decoder, study, tmp_path)
    np.testing.assert_equal(loaded.trained_.maps, decoder.trained_.maps)
    assert str(tmp_path).encode() not in (tmp_path / "model.npz").read_bytes()


def test_the_current_fixtures_hold_every_record_that_a_file_can_with_its_present_fields():
    """If this fails, raise FORMAT_VERSION: docs/development.md says how."""
    manifests = [
        json.loads(np.load(file)["manifest"].tobytes()) for file in CURRENT.glob("*/*.npz")
    ]
    stored = dict(records(manifests))
    assert stored == {tag: [f.name for f in fields(archive.RECORDS[tag])] for tag in stored}
    saveable = {
        tag
        for tag, kind in archive.RECORDS.items()
        if issubclass(kind, Predictor | Space) and kind.__module__ != retired.__name__
    }
    assert saveable <= set(stored)
    assert not re.search(r"cogstruct\.", json.dumps(manifests))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"text", lambda b: b[:-9000] + b"x" * 500 + b[-8500:]],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "model.npz").write_bytes(damage(CONCEPT.read_bytes()))
    assert "is damaged" in refusal(Decoder.load, tmp_path / "model.npz")[0]


def test_a_newer_file_is_refused(tmp_path):
    archive.save(tmp_path / "model.npz", {"format_version": FORMAT_VERSION + 1})
    assert "Upgrade cogstruct" in refusal(Decoder.load, tmp_path / "model.npz")[0]


@pytest.mark.parametrize(
    "content",
    [{"record": ["pathlib.Path", {"dict": {}}]}, {"estimator": ["os", "x", {"dict": {}}]}],
)
def test_a_file_cannot_name_code(content, tmp_path):
    entries = {"format_version": FORMAT_VERSION, "model": "os", "trained": content}
    manifest = json.dumps({"dict": entries}).encode()
    np.savez(tmp_path / "model.npz", manifest=np.frombuffer(manifest, np.uint8))
    assert "not a cogstruct model" in refusal(Decoder.load, tmp_path / "model.npz")[0]
