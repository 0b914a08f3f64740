"""The paper's protocol, on maps with no signal."""

import re

import pytest

from projects import Project, labelled_study


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    project = Project(
        folder,
        maps=labelled_study(folder / "study", "abc", signal=0),
        preset="paper",
        models=["dlda", "medlda"],
        voxel_size=20,
        c_grid=[0.1, 10],
    )
    project.run()
    return project


def test_folds_ignore_subjects_and_the_report_says_that_this_flatters(project):
    assert project.table("predictions").groupby("subject")["fold"].nunique().max() == 2
    page = (project.out / "report.html").read_text()
    assert "which flatters" in page
    assert re.search(r"\d+\.\d \(\d+\.\d\)", page)


def test_a_report_on_noise_says_so_first(project):
    page = (project.out / "report.html").read_text()
    assert re.search(r'class="question">.*</p>\s*<p[^>]*>No evidence', page)
    assert "No voxel is significant" in page
