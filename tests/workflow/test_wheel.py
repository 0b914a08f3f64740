import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd

from projects import ROOT
from toy_maps import save, toy_map


def test_the_installed_wheel_runs_a_feature_table_in_an_empty_folder(tmp_path):
    site, empty, python = tmp_path / "site", tmp_path / "empty", [sys.executable, "-m"]
    subprocess.run([*python, "build", "-wn", "-o", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([*python, "pip", "install", "--no-deps", "--target", site, wheel], check=True)
    codes = np.arange(60) % 3
    values = np.random.default_rng(0).normal(size=(60, 8)) + 4 * np.eye(3, 8)[codes]
    table = pd.DataFrame(values).add_prefix("parcel")
    table.assign(subject=table.index // 3, label=np.array(list("abc"))[codes]).to_csv(
        tmp_path / "features.csv", index=False
    )
    empty.mkdir()

    def cogstruct(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [site / "bin/cogstruct", *arguments]
        return subprocess.check_output(command, cwd=empty, env=environment, text=True)

    assert "60 maps of 20 subjects" in cogstruct("check", "--features", "../features.csv")
    config = ["features=../features.csv", "models=concept", "folds=2", "outdir=out"]
    cogstruct("run", "--cores", "2", "--config", *config)
    assert "better than chance" in (empty / "out/report.html").read_text()
    provenance = json.loads((empty / "out/provenance.json").read_text())
    assert provenance["imported_from"]["cogstruct"] == str(site)
    rows = cogstruct("decode", "out/models/concept.npz", "../features.csv").splitlines()[1:]
    assert (
        np.mean([row.split("\t")[1] == "abc"[c] for row, c in zip(rows, codes, strict=True)]) > 0.9
    )
    assert list(site.glob("cogstruct/literature/NOTICE"))
    assert len(cogstruct("name", save(tmp_path / "map.nii", toy_map(0))).splitlines()) == 6
