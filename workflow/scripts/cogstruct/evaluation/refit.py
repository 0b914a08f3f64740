"""A model fitted to all maps, and what there is to show of it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from cogstruct.evaluation.folds import assign_folds
from cogstruct.evaluation.ontology_score import class_means
from cogstruct.evaluation.reliability import activation_patterns, map_reliability, topic_reliability
from cogstruct.evaluation.trials import fit_chosen
from cogstruct.registry import Model
from cogstruct.training import Training

MAX_EMBEDDED = 3000


def describe(model: Model, fitted: Any, training: Training, settings: str) -> dict[str, Any]:
    """Its maps, and their reliability between fits to disjoint halves of the subjects."""
    maps = _maps(model, fitted, training)
    halves = assign_folds(training.outcome, training.subjects, 2, training.seed)
    parts = [training.subset(np.flatnonzero(halves == half), restarts=1) for half in (1, 2)]
    first, second = (_maps(model, fit_chosen(model, part, settings), part) for part in parts)
    if not model.topics:
        names = fitted.classes_.tolist() if hasattr(fitted, "classes_") else None
        reliability = {kind: map_reliability(first[kind], second[kind]) for kind in maps}
        return {"maps": maps, "reliability": reliability, "names": names}
    proportions = fitted.transform(training.values)
    return {
        "maps": maps,
        "reliability": {"topics": topic_reliability(maps["topics"], first["topics"], second["topics"])},
        "names": topic_names(fitted, proportions.shape[1]),
        "proportions": proportions,
        "embedding": _embed(proportions, training.seed),
    }


def topic_names(fitted: Any, n_topics: int) -> list[str]:
    return list(getattr(fitted, "topic_names_", [f"topic {k + 1}" for k in range(n_topics)]))


def recover_concepts(model: Model, training: Training, settings: str, n_concepts: int) -> dict[str, Any]:
    """Class means of a fit with as many topics as concepts; it never sees the ontology itself."""
    fitted = fit_chosen(model, replace(training, n_topics=n_concepts), settings)
    means = class_means(fitted.transform(training.values), training.outcome)
    fit = {"fold": "ontology", "n_topics": n_concepts, "settings": settings}
    return {"class_means": means, "fit": fit | fitted.diagnostics()}


def _maps(model: Model, fitted: Any, training: Training) -> dict[str, np.ndarray]:
    if model.topics:
        return {"topics": fitted.topic_maps()}
    weights = np.atleast_2d(fitted.coef_)
    if hasattr(fitted, "classes_"):
        responses = fitted.decision_function(training.values)
    else:
        responses = fitted.predict(training.values)
    return {"weights": weights, "patterns": activation_patterns(training.values, responses)}


def _embed(proportions: np.ndarray, seed: int) -> np.ndarray:
    """t-SNE of the maps, or of a sample of them; the others get NaN."""
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(proportions))[:MAX_EMBEDDED])
    # The jitter parts identical maps, which a collapsed fit gives.
    points = np.sqrt(proportions[rows]) + rng.normal(0, 1e-4, (len(rows), proportions.shape[1]))
    tsne = TSNE(perplexity=min(30, (len(rows) - 1) / 3), init="random", max_iter=500, random_state=seed)
    embedding = np.full((len(proportions), 2), np.nan)
    embedding[rows] = tsne.fit_transform(points)
    return embedding
