"""The manual's module, with a model added in one file and one line, on a table of parcels."""

import re
import subprocess
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from projects import ROOT, Project
from toy_maps import BRAIN, SHAPE, save

NEAREST_MEAN = """
import numpy as np

from cogstruct.archive import record
from cogstruct.models.classes import class_means
from cogstruct.models.predictor import Predictor
from cogstruct.models.training import Fit


@record("nearest mean")
class NearestMean(Predictor):
    classes: np.ndarray
    means: np.ndarray

    def scores(self, values):
        return -np.linalg.norm(values[:, None] - self.means, axis=2)


def candidates(training):
    means = class_means(training.values, training.outcome)
    ending = {"converged": True, "collapsed": False}
    yield {}, Fit(NearestMean(training.classes, means), {"weights": means}, ending)
"""
OWN_RULE = """
rule count:
    input: "structure/tables/scores.tsv"
    output: "count.txt"
    shell: "wc -l {input} > {output}"

onstart: print("the caller starts")
"""


@pytest.fixture(scope="module")
def caller(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caller")
    (folder / "cogstruct").mkdir()
    models = Project(folder / "cogstruct").folder / "workflow/scripts/cogstruct/models"
    (models / "nearest.py").write_text(NEAREST_MEAN)
    registry, start = models / "registry.py", "MODELS = {\n"
    line = '    "nearest": Model("Nearest mean", "nearest", LABEL),\n'
    registry.write_text(registry.read_text().replace(start, start + line))

    save(folder / "study/atlas.nii", (BRAIN * np.indices(SHAPE)[0]).astype("i2"))
    codes = np.arange(60) % 3
    values = np.random.default_rng(0).normal(size=(60, 11)) + 5 * np.eye(11)[[1, 5, 9]][codes]
    table = pd.DataFrame(values, columns=range(2, 13)).add_prefix("roi")
    table = table.assign(
        subject=table.index // 3, label=np.array(["right", "middle", "left"])[codes]
    )
    table.to_csv(folder / "study/features.csv", index=False)

    [example] = re.findall(r"(?s)```snakemake\n(.*?)```", (ROOT / "docs/usage.md").read_text())
    example = example.replace('"svm"]', '"nearest"], "folds": 2, "atlas": "study/atlas.nii"')
    example = example.replace('"maps": "study/maps.tsv"', '"features": "study/features.csv"')
    (folder / "Snakefile").write_text(example + OWN_RULE)
    (folder / "config.yaml").write_text("a_strangers_key: 1")
    return folder


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-4000:]
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def output(caller):
    return snakemake(caller, "paper", "count")


def test_both_workflows_run_once_and_keep_their_hooks(caller, output):
    assert "the caller starts" in output and "The report is at" in output
    assert (caller / "count.txt").exists()
    assert "cogstruct_all" not in snakemake(caller, "--dry-run", "--forceall")
    assert "Nothing to be done" in snakemake(caller, "paper", "count", "--config", "label=7")


def test_the_added_model_is_scored_reported_and_saved(caller, output):
    assert "nearest mean" in (caller / "structure/report.html").read_text()
    command = [sys.executable, "-m", "cogstruct", "decode", caller / "structure/models/nearest.npz"]
    scripts = caller / "cogstruct/workflow/scripts"
    rows = subprocess.check_output(
        [*command, caller / "study/features.csv"], cwd=scripts, text=True
    )
    predicted = np.array([row.split("\t")[1] for row in rows.splitlines()[1:]])
    assert np.mean(predicted == ["right", "middle", "left"] * 20) > 0.9


def test_parcels_are_painted_on_their_own_side(caller, output):
    out = caller / "structure"
    peaks = pd.read_csv(out / "tables/peaks.tsv", sep="\t").query("model == 'outcome'")
    places = peaks[peaks["peak"] > 0].groupby("name").first()[["x", "region"]]
    assert places.to_numpy().tolist() == [[-48, "roi11"], [0, "roi7"], [48, "roi3"]]
    painted = nib.load(out / "maps/concept_topics.nii.gz").get_fdata()[2:13, 8, 6]
    listed = pd.read_csv(out / "maps/concept_topics.tsv", sep="\t", index_col="name")
    assert painted == pytest.approx(listed.to_numpy(), rel=1e-5)
    assert (out / "figures/topics_concept.svg").exists()
