"""Trying a model's candidates, and the record that is kept of each."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from cogstruct.archive import record
from cogstruct.models.folds import Splits
from cogstruct.models.registry import MODELS
from cogstruct.models.training import Candidates, Fit, Settings, Training
from cogstruct.validation.responses import Response, respond

# Fits to go on from, by "<topic count>/<inner split>", and by "<topic count>" for all the maps.
Starts = Mapping[str, Sequence[Any]]


@record("trial")
class Trial:
    """One candidate at one topic count. Those that met held-out maps have a ``response``."""

    n_topics: int | None = None
    settings: Settings = field(default_factory=dict)
    validation: float = np.nan  # a model that tunes itself has no score
    spread: float | None = None  # temperature or error SD; None if the model gives its own
    diagnostics: dict[str, Any] = field(default_factory=dict)
    response: Response | None = None
    caution: float = 0.0  # what is taken from its validation score, when candidates are ranked

    @property
    def merit(self) -> float:
        return self.validation - self.caution

    @property
    def candidate(self) -> tuple[int | None, str]:
        return self.n_topics, json.dumps(self.settings)

    def answered(self, fit: Fit, response: Response) -> Self:
        return replace(self, diagnostics=fit.diagnostics, response=response.at_spread(self.spread))


class Scored(NamedTuple):
    trial: Trial
    merits: np.ndarray  # of each map that scored it


@dataclass(frozen=True)
class Learner:
    """A model as tuning sees it."""

    candidates: Callable[[Training], Candidates]
    calibrated: bool = False
    self_tuning: bool = False

    @classmethod
    def named(cls, name: str) -> Self:
        model = MODELS[name]
        return cls(model.load().candidates, model.calibrated, model.self_tuning)

    def fit(self, training: Training, trial: Trial) -> Fit:
        [(_, fit)] = self.candidates(
            replace(training, n_topics=trial.n_topics, chosen=trial.settings)
        )
        return fit

    def validate(self, training: Training, splits: Splits, starts: Starts) -> list[Scored]:
        """Each candidate on maps that it was not fitted to, with one restart."""
        responses: dict[str, list[Any]] = defaultdict(list)
        truths = []
        for i, (known, left_out) in enumerate(splits):
            start = starts.get(f"{training.n_topics}/{i}", ())
            part, new = training.split(known, left_out, restarts=1, starts=start)
            rivals = None if training.rivals is None else training.rivals[left_out]
            truths.append(new.outcome)
            for settings, fit in self.candidates(part):
                response = respond(fit.predictor, new.values, training.classes, rivals)
                responses[json.dumps(settings)].append(response)
        truth = np.concatenate(truths)
        groups = training.groups[np.concatenate([left_out for _, left_out in splits])]
        return [
            self.scored(training, json.loads(settings), first.followed_by(rest), truth, groups)
            for settings, (first, *rest) in responses.items()
        ]

    def trials(self, training: Training, splits: Splits, starts: Starts) -> list[Trial]:
        if self.self_tuning and training.n_topics is None:
            return [Trial()]
        return [scored.trial for scored in self.validate(training, splits, starts)]

    def scored(
        self,
        training: Training,
        settings: Settings,
        response: Response,
        truth: np.ndarray,
        groups: np.ndarray,
    ) -> Scored:
        merits = response.merits(truth, training.outcome)
        validation = round(float(merits.mean()), 12)  # so that ties stay ties
        spread = None if self.calibrated else response.best_spread(truth, groups)
        caution = response.caution(truth, training.outcome, groups)
        trial = Trial(training.n_topics, settings, validation, spread, caution=caution)
        return Scored(trial, merits)


def best(trials: Sequence[Trial]) -> Trial:
    """Ties go to the first."""
    return max(trials, key=lambda trial: trial.merit)
