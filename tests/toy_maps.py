"""Small studies on disk, which tests then spoil in one way each."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from cogstruct.audit.inspection import audit
from cogstruct.data.images.opening import open_maps
from cogstruct.data.source import Source
from cogstruct.errors import InputError

SHAPE = (15, 18, 14)
AFFINE = np.array([[-12.0, 0, 0, 84], [0, 12, 0, -120], [0, 0, 12, -66], [0, 0, 0, 1]])
_places = nib.affines.apply_affine(AFFINE, np.moveaxis(np.indices(SHAPE), 0, -1))
BRAIN = np.linalg.norm((_places - [0, -18, 12]) / [70, 86, 68], axis=-1) < 1


def toy_map(seed):
    return np.where(BRAIN, np.random.default_rng(seed).normal(size=SHAPE), 0).astype(np.float32)


def save(path, data, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.Nifti1Image(data, affine).to_filename(path)
    return path


def read_volume(path, volume=None, dof=None):
    with open_maps(path) as file:
        result = file.read(volume, dof)
        file.check_whole()
    return result


def refusal(function, *args, **kwargs):
    """The problems that a call raises."""
    with pytest.raises(InputError) as raised:
        function(*args, **kwargs)
    return raised.value.problems


class ToyStudy:
    """Six people in two classes. Map i is m{i}.nii, in row i + 2 of the table."""

    def __init__(self, folder, make=toy_map):
        self.folder = folder
        self.table = pd.DataFrame(
            {"image": f"m{i}.nii", "subject": f"s{i // 2}", "label": "ab"[i % 2]} for i in range(12)
        )
        for i in range(12):
            self.put(i, make(i))

    def put(self, i, data, affine=AFFINE):
        return save(self.folder / self.table.loc[i, "image"], data, affine)

    def source(self, **keys):
        self.table.to_csv(self.folder / "maps.tsv", sep="\t", index=False)
        return Source(maps=str(self.folder / "maps.tsv"), **keys)

    def audit(self, **keys):
        return audit(self.source(**keys))

    def problems(self, **keys):
        return refusal(self.audit, **keys)

    def notes(self, **keys):
        inputs = self.audit(**keys).inputs
        return {row.image: row.notes for row in inputs.itertuples() if row.notes}


def contents(study):
    """All that a later stage can learn from, in a form that compares with ==."""
    volumes = [study.maps.read(i) for i in range(len(study.table))]
    return (
        study.table[["subject", study.outcome]].to_numpy().tolist(),
        [(volume.data.tobytes(), volume.affine.round(4).tolist()) for volume in volumes],
        study.maps.zeros,
    )
