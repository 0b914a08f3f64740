"""One run of every classifier, on a study whose names would break a careless program."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from io import StringIO

import nibabel as nib
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from cogstruct import Decoder
from cogstruct.models.registry import MODELS
from projects import Project, labelled_study
from toy_maps import save, toy_map

LABELS = ["=1+1", "<script>alert(1)</script>", "a/b {x} $\\y$ 'z\"", "NA"]
CLASSIFIERS = [name for name, model in MODELS.items() if "label" in model.outcomes]
SUMMARIES = {"scores", "brain_maps", "names", "report", "all"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    maps = labelled_study(folder / "my study's $HOME {0}", LABELS)
    ontology = pd.DataFrame({"label": LABELS * 2, "concept": ["@p", "@p", "q", "q", *"rsrs"]})
    ontology.to_csv(maps.with_name("ontology.csv"), index=False)
    project = Project(
        folder,
        maps=maps,
        ontology=maps.with_name("ontology.csv"),
        outdir="my results $x",
        voxel_sizes=[12, 20],
        permutations=99,
    )
    inputs = {file: file.read_bytes() for file in maps.parent.iterdir()}
    project.output = project.run()
    assert inputs == {file: file.read_bytes() for file in maps.parent.iterdir()}
    return project


@contextmanager
def changed(path, content):
    """With an older date, as a file that is restored from a backup has."""
    old, status = path.read_bytes(), path.stat()
    path.write_bytes(content(old))
    os.utime(path, (1e9, 1e9))
    yield
    path.write_bytes(old)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_every_model_predicts_every_map_once_and_well(project):
    selected = project.table("predictions").query("selected == 1")
    assert selected.groupby("model")["image"].nunique().to_dict() == dict.fromkeys(CLASSIFIERS, 40)
    assert len(selected) == 40 * len(CLASSIFIERS)
    assert selected.groupby("subject")["fold"].nunique().max() == 1
    accuracy = (selected["truth"] == selected["predicted"]).groupby(selected["model"]).mean()
    assert project.headline("accuracy").to_dict() == pytest.approx(accuracy.to_dict())
    assert accuracy.min() > 0.5
    assert project.table("permutation")["p_value"].item() == 0.01
    assert f"The report is at {project.out / 'report.html'}" in project.output


@pytest.mark.filterwarnings("ignore:.*unlike the training maps")
@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_decoder_of_a_folds_training_maps_predicts_as_that_fold_did(project, model):
    rows, config = (
        project.table("predictions").query("selected == 1 and model == @model"),
        project.config,
    )
    rows = rows.assign(image=[config["maps"].parent / name for name in rows["image"]])
    known, new = rows[rows["fold"] == "2"], rows[rows["fold"] == "1"]
    keys = ("ontology", "voxel_sizes", "inner_folds", "n_topics", "c_grid", "restarts")
    decoder = Decoder(model, **{key: config[key] for key in keys})
    decoder.fit(known["image"], known["truth"], known["subject"])
    assert decoder.predict(new["image"]).tolist() == new["predicted"].tolist()
    assert decoder.predict_proba(new["image"]).max(axis=1) == pytest.approx(
        new["confidence"], abs=1e-3
    )


def test_a_model_trained_on_the_ontology_is_not_scored_on_recovering_it(project):
    scored = project.table("ontology").query("reference == 0")["model"]
    assert set(scored) == {"lda", "dlda", "mmnb", "dmmnb", "medlda"}
    assert {"concept model", "ridge"} < set(project.table("concepts")["method"])


def test_the_accuracy_of_the_topics_alone_stands_beside_the_models(project):
    rows = project.table("predictions").query("selected == 1 and model == 'concept'")
    alone = (rows["truth"] == rows["predicted_by_topics"]).mean()
    assert project.headline("topic_accuracy").to_dict() == {"concept": pytest.approx(alone)}
    assert f"Alone they reached {alone:.1%}" in (project.out / "report.html").read_text()


def test_every_topic_and_pattern_has_names_and_every_concept_its_terms(project):
    keys, names = ["model", "kind", "volume", "name"], project.table("names")
    maps = project.table("maps").query("kind in ('topics', 'patterns')")
    assert names.query("rank == 1")[keys].to_numpy().tolist() == maps[keys].to_numpy().tolist()
    assert (names["flags"] == "resembles nothing").mean() > 0.8  # the maps are white noise
    assert set(project.table("matches")["concept"]) == {"@p", "q", "r", "s"}


def test_labels_survive_and_no_cell_is_a_formula(project):
    assert set(project.table("predictions")["truth"]) == set(LABELS)
    for file in (project.out / "tables").iterdir():
        cells = pd.read_csv(file, sep="\t", header=None, dtype=str, keep_default_na=False).stack()
        assert not cells.str.match("[=@]").any(), file.name


def test_topics_are_signed_images_and_figures_are_also_vector(project):
    topics = nib.load(project.out / "maps/lda_topics.nii.gz").get_fdata()
    assert topics.shape[3] == 4
    assert topics.min() < 0 < topics.max()
    pictures = {file.stem for file in project.out.glob("figures/*.png")}
    assert pictures == {file.stem for file in project.out.glob("figures/*.svg")}
    assert {"tsne_medlda", "confusion_bsl", "topics_concept", "voxel_size"} < pictures
    assert len(json.loads((project.out / "provenance.json").read_text())["checksums"]) == 42


def test_the_page_works_in_a_browser_without_a_network(project):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    troubles, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("console", lambda message: message.type == "error" and troubles.append(message))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((project.out / "report.html").as_uri())
        readout = page.locator("#viewer-readout").filter(has_text="MNI")
        before = readout.inner_text()
        page.locator("canvas").last.click(position={"x": 30, "y": 40})
        assert readout.inner_text() != before
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert all(label in page.text_content("#comparison") for label in LABELS)
        assert "The best of 10 models" in page.inner_text(".lead")
    assert not troubles
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == requests[:1]


def test_the_command_decodes_with_a_saved_model(project, tmp_path):
    image = save(tmp_path / "new.nii.gz", toy_map(500) + 1.5 * toy_map(1003).clip(0))
    command = [
        sys.executable,
        "-m",
        "cogstruct",
        "decode",
        project.out / "models/concept.npz",
        image,
    ]
    table = pd.read_csv(
        StringIO(subprocess.check_output(command, text=True)), sep="\t", na_filter=False
    )
    assert table[["predicted", "flags"]].to_numpy().tolist() == [["NA", ""]]
    assert table.filter(regex="^p_").sum(axis=1).item() == pytest.approx(1)
    assert table.filter(regex="^topic_").sum(axis=1).item() == pytest.approx(1)
    assert table["concept_q"].item() > table["concept_@p"].item()


def test_snakemakes_own_report_has_captions(project):
    project.run("--report", "snakemake.html")
    page = (project.folder / "snakemake.html").read_text()
    assert "Topics and maps" in page
    assert "scores.tsv" in page


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in project.run()


def test_a_setting_reruns_only_what_uses_it(project):
    pending = project.pending(bsl={"sparsity": False})
    assert pending == {"fit bsl", "refit bsl", "provenance", *SUMMARIES}


def test_a_models_module_reruns_only_that_model(project):
    module = project.folder / "workflow/scripts/cogstruct/models/linear/logistic.py"
    with changed(module, lambda source: source + b"UNUSED = 1\n"):
        assert project.pending() == {"fit logistic", "refit logistic", *SUMMARIES}


def test_an_image_reruns_everything_even_if_it_is_older(project):
    with changed(next(project.config["maps"].parent.glob("*.nii")), lambda data: data[:-1] + b"1"):
        assert {"audit", "resample", "fit svm", "refit concept"} < project.pending()


def test_results_follow_their_settings_by_any_name_of_the_folder(project):
    renamed = project.out.rename(project.folder / "renamed")
    try:
        for outdir in ("renamed", str(renamed)):
            assert project.pending(outdir=outdir) == {"provenance", "report", "all"}
        assert {"folds", "fit svm"} < project.pending(outdir="renamed", seed=1)
        with changed(project.config["maps"], lambda text: text.replace(b"009", b"010")):
            assert {"audit", "fit svm"} < project.pending(outdir=str(renamed))
    finally:
        renamed.rename(project.out)


def test_another_study_cannot_take_the_folder(project, tmp_path):
    output = project.run(config={"maps": str(labelled_study(tmp_path, "ab"))}, fails=True)
    assert "holds the results of" in output
    assert "Traceback" not in output


def test_fewer_models_leave_no_old_result(project):
    """Last, since it changes the run."""
    project.run(config={"models": ["svm"]})
    page = (project.out / "report.html").read_text()
    assert "Linear SVM" in page
    assert "MedLDA" not in page
    assert not [*project.out.glob("figures/*lda*"), *project.out.glob("maps/*lda*")]
    assert not (project.out / "tables/loadings.tsv").exists()
    assert (project.out / "models/medlda.npz").exists()


def test_a_model_of_older_data_is_moved_aside(project):
    saved = (project.out / "models/medlda.npz").read_bytes()
    with changed(project.config["maps"], lambda text: text.replace(b"009", b"010")):
        output = project.run("--until", "audit", config={"models": ["svm"]})
    assert [file.name for file in project.out.glob("models/*")] == ["svm.npz"]
    [moved] = project.out.glob("superseded/*/medlda.npz")
    assert moved.read_bytes() == saved
    assert moved.parent.name in output
