"""As a script, this saves a decoder of every kind as the current format's fixtures."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cogstruct import Decoder
from cogstruct.decoder.file import FORMAT_VERSION
from saved_studies import STUDIES
from toy_maps import AFFINE, SHAPE, save

FIXTURES = Path(__file__).parent / "decoder"
ONTOLOGY = pd.DataFrame({"pain": [1, 1, 0], "q": [0, 1, 1]}, list("abc"))
KINDS = [(study, model) for study, saved in STUDIES.items() for model in saved.models]


def fitted(study, model, folder):
    saved = STUDIES[study]
    table, keys = saved.training(folder), {"n_topics": 3, "restarts": 1, "c_grid": 1}
    keys |= {"voxel_size": 20, "mask": saved.mask(folder), "inner_folds": 2} | (saved.design or {})
    keys["mesh"] = saved.mesh(folder)
    if model == "concept":
        keys["ontology"] = ONTOLOGY
    if (study, model) == ("features", "svm"):  # as parcels
        keys["atlas"] = save(folder / "atlas.nii", np.indices(SHAPE, "i2")[0] % 11, AFFINE)
    return Decoder(model, **keys).fit(table, table[saved.outcome])


def answers(decoder, study, folder):
    table = decoder.decode(STUDIES[study].new_files(folder))
    return table.assign(image=[Path(name).name for name in table["image"]]).to_dict("records")


if __name__ == "__main__":
    (current := FIXTURES / f"format-{FORMAT_VERSION}").mkdir()  # released files are never rewritten
    for study, model in KINDS:
        with TemporaryDirectory() as folder:
            decoder = fitted(study, model, Path(folder))
            decoder.save(current / study / f"{model}.npz")
            rows = json.dumps(answers(decoder, study, Path(folder)), indent=1)
            (current / study / f"{model}.json").write_text(rows + "\n")
