"""On fresh seeds of the simulated study: recovering its concepts, and naming a new task's."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from cogstruct import ConceptModel, concept_priors
from cogstruct.data.simulated import Simulation, simulate
from cogstruct.models.scaling import correlations
from cogstruct.spaces.voxels import Voxels
from cogstruct.stats.concept_prediction import auc

SEEDS = range(101, 106)
VARIANTS: dict[str, dict] = {
    "default": {},
    "no smoothness": {"smoothness": 0},
    "no sparsity": {"sparsity": 0},
    "neither": {"smoothness": 0, "sparsity": 0},
    "with symmetry": {"symmetry": "auto"},
}


def recovery(study: Simulation, ontology: pd.DataFrame | None = None, **options: float) -> float:
    model = ConceptModel(mask=study.mask, random_state=0, **options)
    model.fit(study.values, study.labels, study.subjects, ontology)
    r = correlations(model.components_, study.concept_maps)
    return r[linear_sum_assignment(r, maximize=True)].sum() / max(r.shape)  # a miss counts as 0


def unseen_task(study: Simulation, task: str) -> dict[str, float]:
    left_out = np.isin(study.subjects, np.unique(study.subjects)[::5])
    known, new = ~left_out & (study.labels != task), left_out & (study.labels == task)
    present = study.ontology.loc[study.labels[new]].to_numpy()
    guesses = {"frequencies": study.ontology.drop(task).mean().to_numpy()}
    priors = concept_priors(study.ontology, Voxels(study.mask, study.affine))
    for name, given in {"concept model": priors, "no literature": None}.items():
        maps = study.values[known], study.labels[known], study.subjects[known]
        model = ConceptModel(2, study.mask, random_state=0).fit(*maps, study.ontology, given)
        guesses[name] = model.predict_concepts(study.values[new])
    return {f"AUC, {name}": auc(guess, present).mean() for name, guess in guesses.items()}


def measure(study: Simulation) -> dict[str, float]:
    return (
        {f"r, {name}": recovery(study, **options) for name, options in VARIANTS.items()}
        | {"r, with the ontology": recovery(study, study.ontology)}
        | pd.DataFrame([unseen_task(study, task) for task in study.ontology.index]).mean().to_dict()
    )


runs = pd.DataFrame([measure(simulate(seed, voxel_size=8)) for seed in SEEDS])
print(runs.agg(["mean", "min", "max"]).T.round(3))
