"""What a run would say of one study, held against the truth.

A claim is left out where the study cannot show it to be false.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.validity.recipes import SIMULATED_NOISE, Recipe
from benchmarks.validity.simulation import AFFECTED, Population, Study
from cogstruct.audit.standard import Standard
from cogstruct.models.classes import balance
from cogstruct.models.registry import MODELS
from cogstruct.stats.brain_maps import index_table
from cogstruct.stats.clusters import held_to_design
from cogstruct.stats.confounds_alone import predictions_by_confounds
from cogstruct.stats.evidence import Evidence, weigh_evidence
from cogstruct.stats.lesion_volume import predictions_by_volume
from cogstruct.stats.matching import even_weights
from cogstruct.stats.metrics import metrics_of
from cogstruct.stats.permutation import has_signal
from cogstruct.stats.predictions import prediction_rows
from cogstruct.stats.refit import refit
from cogstruct.stats.scores import RANKING, score_table
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.design_checks import checked
from cogstruct.validation.trials import Learner, Trial, best
from cogstruct.validation.tuning import Search, Tuning

PERMUTATIONS = 199
NEW_PEOPLE = 1000  # who show a model's true score

Claims = Iterator[tuple[str, float]]


def claims_of(recipe: Recipe, model: str | None, seed: int) -> dict[str, float]:
    """With no model, those of the tests alone. Raises InputError where a run would."""
    rng = np.random.default_rng([seed, 1])
    population = Population(recipe, rng)
    study = population.sample(recipe.people, rng)
    fewest = study.design.count(study.design.groups, slice(None)).min()
    study = study._replace(design=checked(study.design.with_folds(np.clip(fewest, 3, 5), seed)))
    evidence = weigh_evidence(study.design, [study.stack], PERMUTATIONS, seed)
    found = dict(_of_tests(recipe, study, evidence))
    if model is None:
        return found
    has_others = recipe.noise in SIMULATED_NOISE and recipe.key != "split=run"
    others = population.sample(NEW_PEOPLE, rng) if has_others else None
    counts = [3] if MODELS[model].topics and not MODELS[model].own_counts else [None]
    search = Search(seed=seed, n_topics=counts, c_grid=[0.1, 1.0, 10.0, 100.0])
    found |= dict(_of_scores(recipe, study, others, model, search))
    return found | dict(_of_maps(recipe, study, evidence, model, search))


def _of_tests(recipe: Recipe, study: Study, evidence: Evidence) -> Claims:
    if recipe.effect:
        yield "effect found", has_signal(evidence.tests)
    elif not recipe.is_predictable:
        yield "better than chance", has_signal(evidence.tests)
    region = study.region[evidence.maps[0].space.mask[study.stack.space.mask]]
    marked = np.vstack([found.maps["significant"] for found in evidence.maps]) != 0
    names = [(found.model, name) for found in evidence.maps for name in found.names]
    differs = [model == "outcome" or AFFECTED in name for model, name in names]
    is_true = np.outer(differs, region)
    if recipe.effect:
        yield "region found", marked[is_true].any()
    if not (recipe.effect and recipe.has_lesions):  # whose neighbours go with the outcome too
        yield "significant voxel", marked[~is_true].any()


def _of_scores(
    recipe: Recipe, study: Study, others: Study | None, model: str, search: Search
) -> Claims:
    design = replace(study.design, source="x") if recipe.key == "across" else study.design
    held_out, new = zip(
        *(
            _fold(study._replace(design=design), others, fold, model, search)
            for fold in design.splits
        ),
        strict=True,
    )
    predictions = pd.concat(held_out, ignore_index=True)
    by_volume = None
    if recipe.confound == "size" and not recipe.effect:
        by_volume = predictions_by_volume(design, study.stack, replace(search, n_topics=[None]))
    scores = score_table(predictions, by_volume, predictions_by_confounds(design, predictions))
    scores = scores.query("n_topics == 'selected'").set_index("metric")
    score = scores.loc[metric := next(name for name in RANKING if name in scores.index)]
    plain = scores.loc["balanced_accuracy" if recipe.classes else "r2"]

    if not recipe.is_predictable:
        yield "interval above chance", score["low"] > score["chance"]
        yield "interval below chance", score["high"] < score["chance"]
        yield "accuracy less chance" if recipe.classes else "R²", score["value"] - score["chance"]
        if "over_confounds" in scores:
            yield "gain over confounds", plain["over_confounds_low"] > 0
    if by_volume is not None:
        yield "gain over volume", score["over_volume_low"] > 0
    if recipe.confound == "size declared" and recipe.classes and not recipe.effect:
        yield "size still used", plain["value"] - plain["chance"]
    if others:
        truth = metrics_of(pd.concat(new)).get(metric)
        if truth and np.isfinite(score["low"]):
            yield "score's interval covers", score["low"] <= truth.value <= score["high"]
    if recipe.classes:
        weights = even_weights(predictions)
        if "setting" not in predictions:
            weights = balance(predictions["truth"].to_numpy(str))
        confidence = np.average(predictions["confidence"], weights=weights)
        yield "confidence less accuracy", confidence - score["value"]
    else:
        yield "predictive intervals cover", scores.loc["coverage", "value"]


def _fold(
    study: Study, others: Study | None, fold: str, model: str, search: Search
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """One model's predictions for its held-out maps, and for its share of the other people."""
    design, learner = study.design, Learner.named(model)
    tuning = Tuning(design, study.stack, fold, search)
    trial = best(tuning.validated(learner))
    predictor = learner.fit(tuning.training, trial).predictor
    response = tuning.answer(predictor).at_spread(trial.spread)
    held_out = prediction_rows(design, design.held_out_rows(fold), response, fold, model)
    if not others:
        return held_out, None
    rows, view = _share(others.design, design.splits, fold), tuning.view
    about = others.design.about(rows)
    values = view.adjustment(others.stack.take(rows, view.columns), about)
    response = view.adjustment.respond(predictor, values, design.classes, about)
    return held_out, prediction_rows(others.design, rows, response, fold, model)


def _share(design: Design, folds: list[str], fold: str) -> np.ndarray:
    if "split" in design.factors:
        return np.flatnonzero(design.factors["split"] == fold)
    return np.flatnonzero(
        design.subjects.astype(int) * len(folds) // NEW_PEOPLE == folds.index(fold)
    )


def _of_maps(
    recipe: Recipe, study: Study, evidence: Evidence, model: str, search: Search
) -> Claims:
    if MODELS[model].regions:
        tuning, learner = Tuning(study.design, study.stack, ALL, search), Learner.named(model)
        fit = learner.fit(tuning.training, Trial())
        supported = any(c.supported for c in held_to_design(fit, tuning, learner, Trial()))
        yield "cluster found" if recipe.effect else "supported cluster", supported
    if MODELS[model].own_counts and not recipe.is_predictable:
        _, maps, _ = refit(model, study.design, study.stack, search, Trial(), Standard(False))
        yield "reliable topic", index_table([maps], has_signal(evidence.tests))["reliable"].any()
