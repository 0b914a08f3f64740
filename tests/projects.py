"""A copy of the workflow to run and to edit, and small studies with a signal to run it on."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from cogstruct.tables import read_table
from toy_maps import BRAIN, save, toy_map

ROOT = Path(__file__).parents[1]
SMALL = {"folds": 2, "inner_folds": 2, "n_topics": [4], "c_grid": [1], "restarts": 1}


def labelled_study(folder, labels, signal=1.5, n_people=10):
    patterns = [np.maximum(toy_map(1000 + code), 0) for code in range(len(labels))]
    rows = []
    for person in range(n_people):
        for label, pattern in zip(labels, patterns, strict=True):
            image = f"map {len(rows)} $x'{{y}}.nii"
            save(folder / image, toy_map(len(rows)) + signal * pattern)
            rows.append({"image": image, "subject": f"{person:03d}", "label": label})
    pd.DataFrame(rows).to_csv(folder / "maps.tsv", sep="\t", index=False)
    return folder / "maps.tsv"


def target_study(folder, n_people=40):
    """The target follows a blob at MNI (48, -24, 18)."""
    blob = BRAIN * np.exp(-np.sum((np.indices(BRAIN.shape).T - [3, 8, 7]).T ** 2, axis=0) / 3)
    table = pd.DataFrame({"target": np.random.default_rng(0).normal(size=n_people)})
    table = table.assign(subject=table.index, image=table.index.map("{}.nii".format))
    for row in table.itertuples():
        save(folder / row.image, (toy_map(row.subject) + 3 * row.target * blob).astype("f4"))
    table.to_csv(folder / "maps.tsv", sep="\t", index=False)
    return folder / "maps.tsv"


class Project:
    def __init__(self, folder, **config):
        self.folder, self.config = folder, SMALL | {"outdir": "out"} | config
        self.out = folder / self.config["outdir"]
        for name in ("workflow", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)

    def start(self, *arguments, cores=2, config=(), **options):
        settings = {k: str(v) if isinstance(v, os.PathLike) else v for k, v in self.config.items()}
        (self.folder / "study.yaml").write_text(yaml.safe_dump(settings | dict(config)))
        command = [sys.executable, "-m", "snakemake", "--configfile", "study.yaml"]
        return subprocess.Popen(
            [*command, "--cores", str(cores), *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, fails=False, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output[-4000:]
        return output

    def pending(self, **config):
        """The jobs that a run would do, as "rule" or "rule model"."""
        jobs = re.findall(r"(?m)^(?:local)?rule (\w+):((?:\n .*)+)", self.run("-n", config=config))
        return {" ".join([rule, *re.findall(r"wildcards: model=(\w+)", s)]) for rule, s in jobs}

    def table(self, name):
        return read_table(self.out / f"tables/{name}.tsv")

    def headline(self, metric):
        rows = self.table("scores").query("n_topics == 'selected' and metric == @metric")
        return rows.set_index("model")["value"]
