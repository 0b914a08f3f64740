"""The concept model on real maps over three seeds: beside voxel decoders, and part by part."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from cogstruct.validation.fold_fit import FoldFit

from benchmarks import studies
from cogstruct.models.concepts.candidates import build
from cogstruct.stats.metrics import classification_metrics

SHAPES = ("smoothness", "sparsity")
TOPICS = {"woo2014": 3, "hcp24": 12}


def probabilities(name: str, fold: FoldFit) -> Iterator[tuple[str, np.ndarray]]:
    ontology = studies.ontology(name)
    for model in ("svm", "shrinkage_lda", "concept"):
        fold.training = replace(fold.training, options={"ontology": ontology})
        best = max(fold.trials(model, {}), key=lambda trial: trial["validation"])
        yield model, best["probabilities"]
    parts = [*SHAPES, *([] if ontology is None else ["named_topics", "concept_target"])]
    changes = [{}, *({part: False} for part in parts), dict.fromkeys(parts, False)]
    for change in [*changes, {"symmetry": True}]:
        options = {"ontology": ontology} | change
        fitted = build(replace(fold.training, n_topics=TOPICS[name], options=options))
        yield f"K={TOPICS[name]}, {change}", fitted.predict_proba(fold.held_out)


def scores(name: str, seed: int) -> pd.DataFrame:
    parts = []
    for fold in studies.folds(name, seed, own_counts=True):
        classes = np.unique(fold.truth)
        for model, p in probabilities(name, fold):
            answers = {"predicted": classes[p.argmax(axis=1)], "confidence": p.max(axis=1)}
            parts.append(pd.DataFrame({"model": model, "truth": fold.truth} | answers))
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
