"""Row order, storage orientation, file format and threads never change a prediction."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from cogstruct.audit.inspection import audit
from cogstruct.data.source import Source
from cogstruct.data.stack import read_stacks
from cogstruct.validation.design import Design
from cogstruct.validation.tuning import Search, Tuning
from projects import labelled_study


def probabilities(table, threads):
    study, folder = audit(Source(maps=str(table))), table.parent / f"stacks {threads}"
    folder.mkdir()
    study.maps.write_stacks(folder, 20, threads=threads)
    design, search = Design.of(study).with_folds(3, 0), Search(inner_folds=2, n_topics=[3])
    fold = Tuning(design, read_stacks(folder)[0], "1", search)
    trials = [trial for name in ("medlda", "concept") for trial in fold.trials(name)]
    return np.array([trial.response.probabilities for trial in trials])


@pytest.mark.parametrize("seed", range(3))
def test_how_a_study_is_stored_changes_no_prediction(tmp_path, seed):
    rng = np.random.default_rng(seed)
    path = labelled_study(tmp_path, "abc", signal=0.3)
    table = pd.read_csv(path, sep="\t", dtype=str)
    for row, name in enumerate(table["image"]):
        axes = np.column_stack([rng.permutation(3), rng.choice([-1, 1], 3)])
        table.loc[row, "image"] = f"{rng.random()}{rng.choice(['.nii', '.nii.gz', '.img', '.mgz'])}"
        nib.save(nib.load(tmp_path / name).as_reoriented(axes), tmp_path / table.loc[row, "image"])
    other = tmp_path / f"other.{['csv', 'xlsx'][seed % 2]}"
    shuffled = table.sample(frac=1, random_state=seed)
    (shuffled.to_excel if seed % 2 else shuffled.to_csv)(other, index=False)
    assert np.array_equal(probabilities(path, threads=1), probabilities(other, threads=3))
