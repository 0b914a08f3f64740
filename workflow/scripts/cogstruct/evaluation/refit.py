"""A model fitted to all maps, and what there is to show of it."""

from itertools import compress
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from cogstruct.data.study import Study
from cogstruct.decoder import Decoder
from cogstruct.evaluation.design import ALL, Design
from cogstruct.evaluation.ontology_score import class_means
from cogstruct.evaluation.reliability import activation_patterns, map_reliability, topic_reliability
from cogstruct.evaluation.trials import fit_chosen
from cogstruct.folds import assign_folds
from cogstruct.novelty import Novelty
from cogstruct.registry import MODELS, Model
from cogstruct.space.stack import Stack
from cogstruct.training import Training

MAX_EMBEDDED = 3000


def refit(
    name: str, study: Study, design: Design, stack: Stack, choice: dict[str, Any], **settings: Any
) -> tuple[Decoder, dict[str, Any]]:
    """The model to save, and its maps with their reliability."""
    model, rows = MODELS[name], design.training_rows(ALL)
    training, view = design.training(stack, rows, n_topics=choice["n_topics"], **settings)
    fitted = fit_chosen(model, training, choice["settings"])
    description = _describe(model, fitted, training, choice["settings"])
    decoder = Decoder(
        model=name,
        estimator=fitted,
        spread=choice["spread"],
        novelty=Novelty().fit(training.values, training.subjects, training.outcome),
        topic_names=description["names"] if model.topics else [],
        zeros=study.zeros,
        mask=training.mask,
        affine=training.affine,
        feature_names=list(compress(study.feature_names, view.columns)),
        units=view.units,
        given_mask=stack.given_mask,
        standard=study.standard,
    )
    description["names"] = description["names"] or [study.column]
    place = {
        "model": name,
        "mask": training.mask,
        "affine": training.affine,
        "columns": view.columns,
    }
    return decoder, description | place | {"fit": _record(name, ALL, stack, choice, fitted)}


def recover_concepts(
    name: str, design: Design, stack: Stack, choice: dict[str, Any], **settings: Any
) -> dict[str, Any]:
    """The class means of a fit to all maps that never sees the ontology."""
    rows = design.training_rows(ALL)
    training, _ = design.training(stack, rows, n_topics=choice["n_topics"], **settings)
    fitted = fit_chosen(MODELS[name], training, choice["settings"])
    means = class_means(fitted.transform(training.values), training.outcome)
    return {"class_means": means, "fit": _record(name, "ontology", stack, choice, fitted)}


def _record(
    name: str, fold: str, stack: Stack, choice: dict[str, Any], fitted: Any
) -> dict[str, Any]:
    place = {"model": name, "fold": fold, "voxel_size": stack.voxel_size}
    return place | {key: choice[key] for key in ("n_topics", "settings")} | fitted.diagnostics()


def _describe(model: Model, fitted: Any, training: Training, settings: str) -> dict[str, Any]:
    """Reliability is between fits to disjoint halves of the subjects: folds would share maps."""
    maps = _maps(model, fitted, training)
    halves = assign_folds(training.outcome, training.subjects, 2, training.seed)
    parts = [training.subset(np.flatnonzero(halves == half), restarts=1) for half in (1, 2)]
    first, second = (_maps(model, fit_chosen(model, part, settings), part) for part in parts)
    if not model.topics:
        names = fitted.classes_.tolist() if hasattr(fitted, "classes_") else []
        reliability = {kind: map_reliability(first[kind], second[kind]) for kind in maps}
        if hasattr(fitted, "coef_std_"):
            maps["weight_sd"] = np.atleast_2d(fitted.coef_std_)
        # Without clusters, a prior's variance shows only how the voxels were scaled.
        if clusters := getattr(fitted, "clusters_", []):
            maps["prior_variance"] = fitted.cluster_variance()
        return {"maps": maps, "reliability": reliability, "names": names, "clusters": clusters}
    proportions = fitted.transform(training.values)
    numbered = [f"topic {k + 1}" for k in range(proportions.shape[1])]
    return {
        "maps": maps,
        "reliability": {
            "topics": topic_reliability(maps["topics"], first["topics"], second["topics"])
        },
        "names": list(getattr(fitted, "topic_names_", numbered)),
        "proportions": proportions,
        "embedding": _embed(proportions, training.seed),
    }


def _maps(model: Model, fitted: Any, training: Training) -> dict[str, np.ndarray]:
    if model.topics:
        return {"topics": fitted.topic_maps()}
    weights = np.atleast_2d(fitted.coef_)
    if hasattr(fitted, "decision_function"):  # it may scale each map first
        responses = fitted.decision_function(training.values)
    else:
        responses = training.values @ weights.T
    if hasattr(fitted, "classes_"):
        # Only differences between classes decide.
        responses = responses - responses.mean(axis=1, keepdims=True, dtype=float)
    return {
        "weights": weights,
        "patterns": activation_patterns(training.values, responses),
    }


def _embed(proportions: np.ndarray, seed: int) -> np.ndarray:
    """t-SNE of the maps, or of a sample of them; the others get NaN."""
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(proportions))[:MAX_EMBEDDED])
    # The jitter parts identical maps, which a collapsed fit gives.
    points = np.sqrt(proportions[rows]) + rng.normal(0, 1e-4, (len(rows), proportions.shape[1]))
    tsne = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), init="random", max_iter=500, random_state=seed
    )
    embedding = np.full((len(proportions), 2), np.nan)
    embedding[rows] = tsne.fit_transform(points)
    return embedding
