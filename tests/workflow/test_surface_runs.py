import shutil
import subprocess

import nibabel as nib
import numpy as np
import pytest

from cogstruct.spaces.surface.layout import Layout
from cogstruct.spaces.surface.sites import Sites
from cogstruct.spaces.surface.templates import template
from projects import Project
from toy_maps import read_volume
from toy_surfaces import N, grayordinates, listed, noise, parcels, save_cifti

AXIS = grayordinates()
MOTOR = np.array([38, -22, 56])  # on the right
workbench = pytest.mark.skipif(not shutil.which("wb_command"), reason="needs wb_command")


def information(file):
    done = subprocess.run(["wb_command", "-file-information", file], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Class a has a blob in the cortex, and b in the left thalamus."""
    folder = tmp_path_factory.mktemp("project")
    distances = np.linalg.norm(template(N)[1].points - MOTOR, axis=1)
    blob = np.r_[np.zeros(N), np.exp(-((distances / 10) ** 2)), np.zeros(len(AXIS) - 2 * N)]
    signals = 4 * np.array([blob, AXIS.name == "CIFTI_STRUCTURE_THALAMUS_LEFT"])
    files = [
        save_cifti(
            folder / f"study/{i}.dscalar.nii", noise(i, signals.shape) + signals, AXIS, [*"ab"]
        )
        for i in range(12)
    ]
    table = listed(np.repeat(files, 2))
    table.assign(volume=table["label"]).to_csv(maps := folder / "study/maps.csv", index=False)
    project = Project(folder, maps=maps, models=["concept", "bsl"], voxel_size=14, permutations=99)
    project.run()
    return project


def test_peaks_have_their_structure_vertex_and_coordinates(project):
    assert project.headline("accuracy").min() > 0.9
    peaks = project.table("peaks").query("kind == 'significant' and peak > 0")
    cortex, nucleus = (peaks[peaks["name"] == label].iloc[0] for label in "ab")
    assert (cortex["structure"], nucleus["structure"]) == ("cortex_right", "thalamus_left")
    place = template(N)[1].points[int(cortex["vertex"])]
    assert cortex[[*"xyz"]].tolist() == pytest.approx(place, abs=0.06)
    assert np.linalg.norm(place - MOTOR) < 15
    assert (
        cortex["area_mm2"]
        > cortex["volume_mm3"]
        == 0
        == nucleus["area_mm2"]
        < nucleus["volume_mm3"]
    )
    page = (project.out / "report.html").read_text()
    assert f"cortex right, vertex {int(cortex['vertex'])}" in page
    assert "Maps lay on fsaverage5" in page
    assert "FLIRT" not in page
    assert len(project.table("names"))


def test_maps_are_written_as_the_input_was(project):
    for file, rows in project.table("maps").groupby("file"):
        header = nib.load(project.out / "maps" / file).header
        assert file.endswith(".dscalar.nii")
        assert (list(header.get_axis(0).name), header.get_axis(1)) == (list(rows["name"]), AXIS)


@workbench
def test_workbench_opens_the_maps_of_a_run(project):
    for file in project.out.glob("maps/*.nii"):
        assert "CIFTI - Dense Scalar" in information(file)


@pytest.mark.parametrize("form", ["gifti", "freesurfer", "pscalar"])
def test_the_other_formats_are_read_back_and_open_in_workbench(form, tmp_path):
    layout, values = Layout(form, (N, N)), noise(0, (2, 2 * N))
    if form == "pscalar":
        axis = parcels(AXIS, np.arange(len(AXIS)) // 3000)
        layout = read_volume(
            save_cifti(tmp_path / "a.pscalar.nii", np.ones(len(axis)), axis)
        ).layout
        values = values[:, layout.elements] * Sites(layout).usable
    layout.write(values, tmp_path, "b", ["<one>", "two"])
    files = [tmp_path / name for name in layout.file_names("b")]
    assert np.array_equal(read_volume(files[0], 1).data * (values[1] != 0), values[1])
    if form != "freesurfer" and shutil.which("wb_command"):
        for file, kind in zip(files, ["CortexLeft", "CortexRight"], strict=False):
            assert all(text in information(file) for text in (kind, "<one>"))
