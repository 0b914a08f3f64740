"""What the report says of a mixed design with unequal classes, whose labels are Japanese."""

import re

import pandas as pd
import pytest

from cogstruct.report.findings import findings
from cogstruct.report.results import Results
from projects import Project
from toy_maps import save, toy_map


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    table = pd.DataFrame({"subject": [i // 2 for i in range(40)]})
    group = table["subject"].lt(6).map({True: "患者", False: "対照"})
    table = table.assign(image=table.index.map("{}.nii".format), label=group + ["前", "後"] * 20)
    for row in table.itertuples():
        save(folder / "study" / row.image, toy_map(row.Index) + (row.subject < 6) * toy_map(99))
    table.to_csv(folder / "study/maps.tsv", sep="\t", index=False)
    config = {"bsl": {"smoothness": False, "sparsity": False}, "permutations": 99}
    project = Project(folder, maps="study/maps.tsv", models=["bsl"], voxel_size=20, **config)
    project.run()
    return project


@pytest.fixture
def results(project):
    out = project.out
    return Results(list(out.glob("tables/*")), out / "maps", out / "provenance.json")


def test_each_effect_is_named_beside_its_own_score(project, results):
    best, between, within, *_ = findings(results)
    assert "balanced accuracy" in best and "chance is 25.0%" in best
    assert between.startswith("Between people") and within.startswith("No effect was found within")
    tests = project.table("permutation").itertuples()
    for sentence, test in zip((between, within), tests, strict=True):
        assert f"{abs(test.value):.3f}" in sentence and f"p = {test.p_value:.2g}," in sentence


def test_a_model_at_chance_is_never_said_to_be_better(results):
    results.tables["scores"]["low"] = 0.2
    text = " ".join(findings(results))
    assert "better than chance" not in text and "does not lie above chance" in text


def test_a_prior_that_was_not_fitted_is_not_drawn(project, results):
    assert any("BSL was ridge" in sentence for sentence in findings(results))
    assert not list(project.out.glob("*/*prior_variance*"))
    assert "where the model looks" not in (project.out / "report.html").read_text()


def test_the_page_states_the_voxels_and_the_key_to_the_figures(project):
    page = (project.out / "report.html").read_text()
    assert re.search(r"\d+ voxels of 20 mm", page)
    assert "<td>#1</td><td>対照前</td>" in page
    assert "<!-- #1 -->" in (project.out / "figures/confusion_bsl.svg").read_text()
    assert not any("対照" in figure.read_text() for figure in project.out.glob("figures/*.svg"))
