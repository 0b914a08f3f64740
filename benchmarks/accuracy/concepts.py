"""The concept model on real maps over three seeds: beside voxel decoders, and part by part."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import studies
from cogstruct.stats.metrics import classification_metrics
from cogstruct.validation.responses import Response, respond
from cogstruct.validation.trials import Learner, Trial, best
from cogstruct.validation.tuning import Tuning

SHAPES = ("smoothness", "sparsity")
TOPICS = {"woo2014": 3, "hcp24": 12}


def responses(name: str, fold: Tuning) -> Iterator[tuple[str, Response]]:
    for model in ("svm", "shrinkage_lda", "concept"):
        fold.search = replace(fold.search, own_counts=model == "concept")
        yield model, best(fold.trials(model)).response
    ontology_parts = [] if studies.ontology(name) is None else ["named_topics", "concept_target"]
    parts, training = [*SHAPES, *ontology_parts], fold.training
    changes = [{}, *({part: False} for part in parts), dict.fromkeys(parts, False)]
    for change in [*changes, {"symmetry": True}]:
        fit = Learner.named("concept").fit(replace(training, options=change), Trial(TOPICS[name]))
        response = respond(fit.predictor, fold.held_out[0], training.classes)
        yield f"K={TOPICS[name]}, {change}", response


def scores(name: str, seed: int) -> pd.DataFrame:
    parts = []
    for fold in studies.folds(name, seed, ontology=studies.ontology(name)):
        for model, response in responses(name, fold):
            answers = {"predicted": response.predicted} | response.uncertainty()
            parts.append(pd.DataFrame({"model": model, "truth": fold.held_out[1]} | answers))
    return pd.DataFrame(
        {
            model: {
                key: metric.on(np.ones(len(rows), bool))
                for key, metric in classification_metrics(rows).items()
            }
            for model, rows in pd.concat(parts).groupby("model", sort=False)
        }
    ).T[["accuracy", "calibration_error"]]


for name in TOPICS:
    runs = [scores(name, seed) for seed in range(3)]
    table = sum(runs[1:], runs[0]) / len(runs)
    table[["seed 0", "seed 1", "seed 2"]] = np.transpose([run["accuracy"] for run in runs])
    print(name, table.round(3).to_string(), sep="\n", flush=True)
