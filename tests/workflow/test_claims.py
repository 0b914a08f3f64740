"""What whole runs say they compared, and what they decline to claim. All studies are simulated."""

import numpy as np
import pandas as pd
import pytest

from cogstruct import Decoder
from cogstruct.cli import decode
from cogstruct.run.check import check_input
from cogstruct.tables import read_table
from projects import Project, labelled_study
from toy_maps import BRAIN, refusal, save

QUICK = {"permutations": 99, "n_topics": None}


def run(folder, **config):
    (project := Project(folder, **QUICK | config)).run()
    project.said = (project.out / "work/findings.txt").read_text()
    return project


def features(path, signal, first=0):
    """Heat has more of what warmth has, and more noise."""
    rng, labels = np.random.default_rng(first), np.resize(["heat", "warmth"], 60)
    extra = signal * (labels == "heat")
    values = rng.normal(size=(60, 30)) * (1 + 3 * extra[:, None])
    values[:, :10] += 3 + extra[:, None]
    table = pd.DataFrame(values).add_prefix("roi_")
    path.parent.mkdir(exist_ok=True)
    table.assign(subject=first + np.arange(60) // 2, label=labels).to_csv(path, index=False)
    return path


def test_pairs_have_maps_and_peaks_and_each_line_says_what_was_compared(tmp_path):
    table = labelled_study(tmp_path / "study", [*"abc"], signal=4)
    project = run(tmp_path, maps=table, models=["concept"], voxel_size=20)
    pairs = project.table("maps").query("file == 'pairs_significant.nii.gz'")
    assert list(pairs["name"]) == ["a − b", "a − c", "b − c"]
    assert set(project.table("peaks").query("model == 'pairs' and kind == 'significant'")["name"])
    lines = [line for line in project.said.splitlines() if line.startswith("Higher in")]
    assert lines and all(" than in " in line for line in lines)
    assert any("the other classes taken together" in line for line in lines)
    assert "of the 3 that the concept model tried" in project.said


def test_the_positive_class_and_signed_loadings_reach_the_tables_and_decode(tmp_path):
    table = features(tmp_path / "study/t.csv", signal=0.7)
    project = run(tmp_path, features=table, models=["concept"], positive="heat")
    assert "With heat as positive," in project.said
    recalls = project.table("recall").set_index("label")["recall"]
    assert project.headline("sensitivity").item() == recalls["heat"]

    model, loadings = project.out / "models/concept.npz", project.table("map_loadings")
    loadings = loadings.astype({"subject": int}).sort_values(["subject", "label"], kind="stable")
    decoded = Decoder.load(model).loadings(table)
    assert loadings["loading"].to_numpy() == pytest.approx(decoded.to_numpy().ravel(), abs=1e-4)
    assert list(loadings["topic"].unique()) == list(decoded) and loadings["loading"].min() < 0

    new = features(tmp_path / "new/t.csv", signal=0.7, first=100)
    decode(str(model), [str(new)], None, str(tmp_path / "scores.tsv"))
    sensitivity = read_table(tmp_path / "scores.tsv").set_index("metric")["value"]["sensitivity"]
    assert sensitivity == pytest.approx(np.mean(Decoder.load(model).predict(new)[::2] == "heat"))


def test_a_positive_class_that_the_table_lacks_is_refused(tmp_path):
    keys = {"features": str(features(tmp_path / "t.csv", signal=1)), "positive": "pain"}
    assert "the classes are 'heat', 'warmth'" in refusal(list, check_input(keys))[0]


def test_with_no_effect_no_topic_is_reliable_though_its_map_comes_back(tmp_path):
    project = run(tmp_path, features=features(tmp_path / "study/t.csv", 0), models=["concept"])
    topics = project.table("maps").query("kind == 'topics'")
    assert not topics["reliable"].any() and "No topic counts as reliable" in project.said


def test_lesion_size_alone_gives_no_region_and_lesions_get_no_names(tmp_path):
    rng, places = np.random.default_rng(0), np.moveaxis(np.indices(BRAIN.shape), 0, -1)
    table = pd.DataFrame({"subject": range(80), "image": [f"{i}.nii" for i in range(80)]})
    for row in table.itertuples():
        depth = np.linalg.norm(places - rng.normal([5, 8, 7], 1), axis=-1)
        lesion = BRAIN & (depth + rng.normal(0, 0.3, BRAIN.shape) < rng.uniform(1.2, 3.5))
        save(tmp_path / "study" / row.image, lesion.astype("u1"))
        table.loc[row.Index, "target"] = lesion.sum() ** 0.5 + rng.normal()
    table.to_csv(tmp_path / "study/maps.tsv", sep="\t", index=False)
    project = run(tmp_path, maps="study/maps.tsv", models=["bsl"], voxel_size=12)
    kinds = set(project.table("peaks").query("model == 'outcome'")["kind"])
    assert kinds == {"unadjusted"} and (project.out / "maps/outcome_unadjusted.nii.gz").exists()
    assert not project.table("clusters")["supported"].any() and project.table("names").empty
    assert "tested beyond lesion volume" in (project.out / "report.html").read_text()
