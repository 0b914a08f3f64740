"""How often BSL supports a cluster in real maps whose outcome is shuffled or made up."""

import numpy as np

from benchmarks import studies
from cogstruct import BSLClassifier, BSLRegressor, load_maps

RUNS = 100
woo, stroke = (load_maps(studies.folder(n) / "maps.tsv", 10) for n in ("woo2014", "stroke"))
people = np.unique_inverse(woo.table["subject"].to_numpy(str)).inverse_indices
labels, n_people = woo.table["label"].to_numpy(str), people.max() + 1


def within_people(rng):
    shuffled = labels.copy()
    shuffled[np.argsort(people)] = labels[np.lexsort((rng.random(len(people)), people))]
    return shuffled


def two_groups(rng):
    return (rng.permutation(n_people) < 20)[people]


NULLS = {
    "stroke, severity shuffled": (stroke, lambda rng: rng.permutation(stroke.table["target"])),
    "woo2014, labels shuffled within people": (woo, within_people),
    "woo2014, two groups of people": (woo, two_groups),
    "woo2014, those groups by those labels": (
        woo,
        lambda rng: within_people(rng) + two_groups(rng).astype(str),
    ),
    "woo2014, a number per person": (woo, lambda rng: rng.normal(size=n_people)[people]),
    "woo2014, a number per map": (woo, lambda rng: rng.normal(size=len(people))),
}
for name, (maps, outcome_of) in NULLS.items():
    found = []
    for run in range(RUNS):
        outcome = outcome_of(np.random.default_rng([5, run]))
        estimator = BSLRegressor if outcome.dtype.kind == "f" else BSLClassifier
        model = estimator(maps.mask, calibrate=False, random_state=run)
        clusters = model.fit(maps.values, outcome, maps.table["subject"]).clusters_
        found.append((bool(clusters), any(cluster["supported"] for cluster in clusters)))
    listed, supported = np.mean(found, axis=0)
    print(f"{name}: a cluster listed in {listed:.0%}, supported in {supported:.0%}", flush=True)
