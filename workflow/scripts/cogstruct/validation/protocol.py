"""How folds are drawn and settings are chosen: nested, or as in the topic models' paper."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cogstruct.models.folds import Splits, as_splits
from cogstruct.models.predictor import Predictor
from cogstruct.models.training import Training
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.responses import Response
from cogstruct.validation.trials import Learner, Starts, Trial, best


class Nested:
    """People stay on one side, and every choice is made on inner folds of the training people."""

    as_published = False  # whether models take their first published form
    pools_folds = False  # whether all folds take the candidate with the best mean over them
    scored_on = "people that it had not seen"
    caveat = ""
    method = (
        "Models were scored on {folds} stratified folds that kept each {group} on one side; all"
        " settings were chosen on {inner_folds} inner folds of the training {groups}."
    )

    def with_folds(self, design: Design, n_folds: int, seed: int) -> Design:
        return design.with_folds(n_folds, seed)

    def inner_splits(self, design: Design, rows: np.ndarray, n_folds: int, seed: int) -> Splits:
        return design.inner_splits(rows, n_folds, seed)

    def sweep_splits(
        self, design: Design, split: str, n_folds: int, seed: int
    ) -> tuple[np.ndarray, Splits]:
        """The rows that choose the voxel size, and their splits."""
        rows = design.training_rows(split)
        return rows, design.inner_splits(rows, n_folds, seed)

    def trials(
        self,
        learner: Learner,
        training: Training,
        splits: Splits,
        starts: Starts,
        answer: Callable[[Predictor], Response],
        truth: np.ndarray,
    ) -> Sequence[Trial]:
        """Only the candidate that inner validation picks meets the held-out maps."""
        chosen = best(trials := learner.trials(training, splits, starts))
        fit = learner.fit(_started(training, starts), chosen)
        answered = chosen.answered(fit, answer(fit.predictor))
        return [answered if trial is chosen else trial for trial in trials]


class Paper(Nested):
    """Koyejo et al. (2013). It flatters, and is here to be compared with their tables."""

    as_published = pools_folds = True
    scored_on = "held-out maps"
    caveat = (
        "This run follows the paper's protocol, which flatters: the same people are in training and"
        " test folds, and any choice of settings is made on the scored folds."
    )
    method = (
        "Following Koyejo et al., 2013, the {folds} stratified folds ignored subjects, and all"
        " settings were chosen on the scored folds, so scores are optimistic."
    )

    def with_folds(self, design: Design, n_folds: int, seed: int) -> Design:
        return design.with_folds(n_folds, seed, grouped=False)

    def inner_splits(self, design: Design, rows: np.ndarray, n_folds: int, seed: int) -> Splits:
        return []

    def sweep_splits(
        self, design: Design, split: str, n_folds: int, seed: int
    ) -> tuple[np.ndarray, Splits]:
        assert design.folds is not None
        return design.training_rows(ALL), as_splits(design.folds)

    def trials(
        self,
        learner: Learner,
        training: Training,
        splits: Splits,
        starts: Starts,
        answer: Callable[[Predictor], Response],
        truth: np.ndarray,
    ) -> Sequence[Trial]:
        """Every candidate is scored on the held-out maps, and chosen by that score."""
        trials = []
        for settings, fit in learner.candidates(_started(training, starts)):
            response = answer(fit.predictor)
            trial = learner.scored(training, settings, response, truth, np.arange(len(truth))).trial
            trials.append(trial.answered(fit, response))
        return trials


PROTOCOLS = {"nested": Nested(), "paper": Paper()}


def _started(training: Training, starts: Starts) -> Training:
    return replace(training, starts=starts.get(f"{training.n_topics}", ()))
