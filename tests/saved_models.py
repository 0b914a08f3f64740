"""Small decoders of every kind. As a script, it saves them as the current format's fixtures."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from cogstruct.data.stack import Stack
from cogstruct.decoder import FORMAT_VERSION
from cogstruct.models.registry import MODELS
from cogstruct.stats.refit import refit
from cogstruct.validation.design import Design
from toy_maps import AFFINE, SHAPE, toy_map

FIXTURES = Path(__file__).parent / "decoding"
KINDS = [(name, kind) for name, model in MODELS.items() for kind in model.outcomes]
MASK = np.zeros(SHAPE, bool)
MASK[4:9, 7:11, 5:8] = True
ONTOLOGY = pd.DataFrame({"p": [1, 1, 0], "q": [0, 1, 1]}, list("abc"))
SETTINGS = {
    "ridge": '{"scaling": "voxels", "alpha": 1}',
    "lasso": '{"scaling": "none", "l1_ratio": 1, "penalty": 0.1}',
    "elastic_net": '{"scaling": "none", "l1_ratio": 0.5, "penalty": 0.1}',
}
ANY_OTHER = '{"scaling": "maps", "C": 1.0, "shrinkage": 0.5}'


def simulated_map(number):
    """Of class "abc"[number % 3], and with the target number % 3."""
    return toy_map(number) + 2 * toy_map(1000 + number % 3)


def decoder(name, kind):
    codes, model = np.arange(30) % 3, MODELS[name]
    outcome = np.array(list("abc"))[codes] if kind == "label" else codes.astype(float)
    stack = Stack(np.array([simulated_map(i)[MASK] for i in range(30)]), None, 12, MASK, AFFINE)
    choice = {
        "n_topics": 3 if model.topics else None,
        "settings": SETTINGS.get(name, ANY_OTHER),
        "spread": None if model.calibrated else 0.5,
    }
    study = SimpleNamespace(zeros="missing", feature_names=[], column=kind, standard={})
    design = Design(outcome, np.arange(30) // 3, np.ones(30, int))
    options = {"ontology": ONTOLOGY} if model.uses_ontology else {}
    return refit(name, study, design, stack, choice, options=options)[0]


if __name__ == "__main__":
    folder = FIXTURES / f"format-{FORMAT_VERSION}"
    folder.mkdir()  # a released format's files are never rewritten
    for name, kind in KINDS:
        (fitted := decoder(name, kind)).save(folder / f"{name}-{kind}.npz")
        answer = pd.Series(fitted.decode(simulated_map(100)[MASK]))
        answer.to_json(folder / f"{name}-{kind}.json", indent=1)
