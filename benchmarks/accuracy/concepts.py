"""The concept model on real maps, with seeds 0 to 2. Arguments pick among the studies."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from benchmarks import studies
from cogstruct.config.settings import QUICK
from cogstruct.models.scaling import correlations
from cogstruct.stats.concept_prediction import concept_table, fold_scores
from cogstruct.stats.refit import refit
from cogstruct.validation.trials import Learner, Trial, best
from cogstruct.validation.tuning import Search, Tuning

FIXED = 12  # topics
Figures = Iterator[tuple[str, float]]


def accuracy(name: str, seed: int, centre: bool) -> Figures:
    hits = []
    for fold in studies.folds(name, seed, "concept", centre):
        found = {m: best(fold.trials(m)).response for m in ("svm", "logistic", "shrinkage_lda")}
        concept = found["concept"] = fold.trials("concept")[0].response
        guesses = {model: response.predicted for model, response in found.items()}
        guesses["topics alone"] = concept.by_topics
        if len(concept.classes) > FIXED and not centre:
            predictor = Learner.named("concept").fit(fold.training, Trial(FIXED)).predictor
            scores = predictor.topic_scores(fold.held_out[0])
            guesses[f"{FIXED} topics alone"] = concept.classes[scores.argmax(axis=1)]
        hits.append(pd.DataFrame(guesses).eq(fold.held_out[1], axis=0))
    return (
        (model + ", centred" * centre, share) for model, share in pd.concat(hits).mean().items()
    )


def replication(name: str, seed: int, search: Search) -> Figures:
    [(design, stack, split)] = studies.splits(name, seed, "concept", whole=True)
    maps = refit("concept", design, stack, search, Trial(), studies.load(name)[0].standard)[1]
    yield "topics shown", len(maps.names)
    yield "of those, reliable", np.sum(maps.reliability["topics"] >= 0.5)
    if len(design.classes) > FIXED:
        training, found = Tuning(design, stack, split, search).training, []
        for halves in design.halvings(5, seed):
            fits = (Learner.named("concept").fit(training.subset(h), Trial(FIXED)) for h in halves)
            r = correlations(*(fit.maps["topics"] for fit in fits))
            found.append(r[linear_sum_assignment(r, maximize=True)].mean())
        yield f"r between halves, {FIXED} topics", np.mean(found)


def unseen_tasks(name: str, seed: int, search: Search) -> Figures:
    rows = []
    for design, stack, fold in studies.splits(name, seed, "concept"):
        rows += fold_scores("concept", design, stack, fold, search, "task")
    return ((f"AUC, {row.method}", row.auc) for row in concept_table(rows).itertuples())


def measure(name: str, seed: int) -> dict[str, float]:
    search = Search(seed=seed, restarts=QUICK["restarts"])
    figures = [*accuracy(name, seed, False), *accuracy(name, seed, True)]
    figures += replication(name, seed, search)
    if (ontology := studies.ontology(name)) is not None:
        figures += unseen_tasks(name, seed, replace(search, ontology=ontology))
    return dict(figures)


for name in sys.argv[1:] or ("woo2014", "hcp24", "mdtb44"):
    table = pd.DataFrame({f"seed {seed}": measure(name, seed) for seed in range(3)})
    print(name, table.assign(mean=table.mean(axis=1)).round(3).to_string(), sep="\n", flush=True)
