import os
import resource
import signal
import time

import numpy as np
import pytest

from projects import Project, target_study

CONFIG = {"models": ["bsl", "ridge"], "voxel_size": 12, "permutations": 99}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    project = Project(folder, maps=target_study(folder / "study"), **CONFIG)
    project.run("--debug", cores=1)  # so that each step starts afresh, as on a cluster
    return project


def test_bsl_finds_the_region_on_the_right_side(project):
    assert project.headline("r2")["bsl"] > 0.8
    assert project.headline("coverage").min() > 0.85
    for table in (project.table("clusters"), project.table("peaks").query("kind == 'significant'")):
        assert np.linalg.norm(table.iloc[0][["x", "y", "z"]].to_numpy(float) - [48, -24, 18]) <= 13
    assert project.table("clusters").loc[0, ["sign", "supported", "stability"]].tolist() == [
        1,
        1,
        1,
    ]
    for name in ("weights", "weight_sd", "prior_variance", "patterns"):
        assert (project.out / f"maps/bsl_{name}.nii.gz").exists()
    assert {"support.svg", "predicted_bsl.svg"} < {
        file.name for file in project.out.glob("figures/*")
    }


def test_two_cores_a_full_disk_and_kills_give_the_tables_of_an_undisturbed_run(project, tmp_path):
    other = Project(tmp_path, maps=project.config["maps"], **CONFIG)
    (tmp_path / "profiles/default").mkdir(parents=True)  # the user's own must not stop resuming
    (tmp_path / "profiles/default/config.yaml").write_text("printshellcmds: true")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "File too large" in other.run(preexec_fn=small_disk, fails=True)
    for moment in ("work/trials/*", "tables/*predictions.tsv"):
        process = other.start(start_new_session=True)
        while not list(other.out.glob(moment)):
            assert process.poll() is None
            time.sleep(0.002)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    assert not (other.out / "report.html").exists()
    other.run()
    tables = [{f.name: f.read_text() for f in p.out.glob("tables/*")} for p in (project, other)]
    assert tables[0] == tables[1]


def test_all_problems_are_named_at_once_and_without_a_traceback(tmp_path):
    maps = target_study(tmp_path / "study")
    (tmp_path / "study/3.nii").unlink()
    (tmp_path / "study/4.nii").write_text("not an image")
    output = Project(tmp_path, maps=maps).run(fails=True)
    assert "3.nii" in output
    assert "4.nii" in output
    assert "Traceback" not in output
