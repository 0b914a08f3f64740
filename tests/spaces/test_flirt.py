import numpy as np
import pytest

import stand_in_flirt
from cogstruct import load_maps
from cogstruct.spaces.volume.flirt import find_flirt, run_flirt
from cogstruct.spaces.volume.grid import Grid
from cogstruct.spaces.volume.image import Volume
from toy_maps import AFFINE, ToyStudy, refusal, toy_map

GRID = Grid((15, 18, 14), AFFINE)


def test_flirt_is_used_where_it_is_installed(tmp_path, monkeypatch):
    study = ToyStudy(tmp_path / "it's $HOME", lambda i: np.where(toy_map(i), toy_map(i), np.nan))
    study.table = study.table[:2]
    table = study.source().maps
    stand_in_flirt.install(tmp_path, monkeypatch)
    fallback = load_maps(table, voxel_size=12, resampler="nilearn")
    assert load_maps(table, voxel_size=12).values == pytest.approx(2 * fallback.values, abs=1e-5)


def test_exit_0_with_no_output_is_noticed(tmp_path, monkeypatch):
    stand_in_flirt.install(tmp_path, monkeypatch, stand_in_flirt.SILENT_FAILURE)
    [problem] = refusal(run_flirt, find_flirt("auto"), Volume(toy_map(0), AFFINE), [GRID])
    assert "no output (exit status 0): Image Exception" in problem


def test_asking_for_a_missing_flirt_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_flirt("auto") is None
    assert "not on PATH" in refusal(find_flirt, "flirt")[0]
