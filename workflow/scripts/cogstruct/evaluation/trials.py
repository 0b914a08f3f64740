"""One model on one fold: tune on the training subjects, then predict the held-out maps."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogstruct.evaluation.responses import (
    Response,
    classes_of,
    fit_spread,
    join,
    merits,
    respond,
    with_uncertainty,
)
from cogstruct.folds import Splits
from cogstruct.registry import Model
from cogstruct.training import Training

# One candidate at one topic count: n_topics, settings (as JSON), validation (its score) and spread;
# where it was fitted to the whole training set, also diagnostics and its held-out response.
Trial = dict[str, Any]
# LDA fits by "<topic count>/<inner split>", and by "<topic count>" for the whole training set.
Starts = Mapping[str, Sequence[Any]]


def validate(
    model: Model, training: Training, splits: Splits, starts: Starts | None = None
) -> list[Trial]:
    """Each candidate's score on maps that it was not fitted to, with one restart."""
    classes = classes_of(training.outcome)
    responses: dict[str, list[Response]] = defaultdict(list)
    for i, (fitted_on, left_out) in enumerate(splits):
        start = (starts or {}).get(f"{training.n_topics}/{i}", ())
        part = training.subset(fitted_on, restarts=1, starts=start)
        for settings, fitted in model.load().candidates(part):
            response = respond(fitted, training.values[left_out], classes, model.calibrated)
            responses[json.dumps(settings)].append(response)
    rows = np.concatenate([left_out for _, left_out in splits])
    return [
        _scored(model, training, settings, join(parts), training.outcome[rows])
        | {"subjects": training.subjects[rows]}
        for settings, parts in responses.items()
    ]


def fit_chosen(model: Model, training: Training, settings: str) -> Any:
    [(_, fitted)] = model.load().candidates(replace(training, chosen=json.loads(settings)))
    return fitted


def nested_trials(
    model: Model, training: Training, held_out: np.ndarray, splits: Splits, starts: Starts
) -> list[Trial]:
    """Only the candidate that inner validation picks meets the held-out maps."""
    only: Trial = {"n_topics": None, "settings": "{}", "validation": np.nan, "spread": None}
    trials = [only] if model.self_tuning else validate(model, training, splits, starts)
    best = max(trials, key=lambda trial: trial["validation"])
    training = replace(training, starts=starts.get(f"{training.n_topics}", ()))
    fitted = fit_chosen(model, training, best["settings"])
    response = respond(fitted, held_out, classes_of(training.outcome), model.calibrated)
    best.update(diagnostics=fitted.diagnostics(), **with_uncertainty(response, best["spread"]))
    return [_lean(trial) for trial in trials]


def literal_trials(
    model: Model, training: Training, held_out: np.ndarray, truth: np.ndarray, starts: Starts
) -> list[Trial]:
    """The paper's way: every candidate is scored on the held-out maps, and chosen by that score."""
    training = replace(training, starts=starts.get(f"{training.n_topics}", ()))
    trials = []
    for settings, fitted in model.load().candidates(training):
        response = respond(fitted, held_out, classes_of(training.outcome), model.calibrated)
        trial = _scored(model, training, json.dumps(settings), response, truth)
        trial.update(
            diagnostics=fitted.diagnostics(), **with_uncertainty(response, trial["spread"])
        )
        trials.append(_lean(trial))
    return trials


def fit_starts(starts: Callable[[Training], Any], training: Training, splits: Splits) -> Starts:
    inner = {
        f"{training.n_topics}/{i}": starts(training.subset(rows, restarts=1))
        for i, (rows, _) in enumerate(splits)
    }
    return inner | {f"{training.n_topics}": starts(training)}


def _scored(
    model: Model, training: Training, settings: str, response: Response, truth: np.ndarray
) -> Trial:
    classes = classes_of(training.outcome)
    per_map = merits(response, truth, training.outcome.var() if classes is None else 1.0)
    return {
        "n_topics": training.n_topics,
        "settings": settings,
        "validation": round(float(per_map.mean()), 12),  # so that ties stay ties
        "spread": None if model.calibrated else fit_spread(response, truth, classes),
        "merits": per_map,
    }


def _lean(trial: Trial) -> Trial:
    return {key: value for key, value in trial.items() if key not in ("merits", "subjects")}
