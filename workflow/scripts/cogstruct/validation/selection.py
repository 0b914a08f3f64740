"""Which trials count: a setting per topic count, a topic count per fold, and the best of all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, geometric_mean
from typing import NamedTuple

from cogstruct.archive import record
from cogstruct.validation.protocol import PROTOCOLS
from cogstruct.validation.trials import Trial


@record("fold trials")
class FoldTrials:
    model: str
    fold: str
    voxel_size: float | None
    trials: list[Trial]


class Judged(NamedTuple):
    fold: FoldTrials
    trial: Trial
    tuned: bool  # best at its topic count
    selected: bool  # best of all


def judge(folds: Sequence[FoldTrials], protocol: str) -> Iterator[Judged]:
    for fold in folds:
        rivals = [other for other in folds if other.model == fold.model]
        merit = _mean_score(rivals if PROTOCOLS[protocol].pools_folds else [fold])
        selected = max(fold.trials, key=merit)
        tuned = [
            max((trial for trial in fold.trials if trial.n_topics == count), key=merit)
            for count in {trial.n_topics for trial in fold.trials}
        ]
        yield from (Judged(fold, trial, trial in tuned, trial is selected) for trial in fold.trials)


def overall_choice(folds: Sequence[FoldTrials], near: int | None = None) -> Trial:
    """One model's best candidate over all folds; ``near`` keeps to the closest topic count."""
    trials = [trial for fold in folds for trial in fold.trials]
    if near is not None:
        distances = [abs((trial.n_topics or 0) - near) for trial in trials]
        trials = [t for t, far in zip(trials, distances, strict=True) if far == min(distances)]
    chosen = max(trials, key=_mean_score(folds))
    spreads = [t.spread for t in trials if t.candidate == chosen.candidate and t.spread]
    return Trial(
        chosen.n_topics, chosen.settings, spread=geometric_mean(spreads) if spreads else None
    )


def _mean_score(folds: Sequence[FoldTrials]) -> Callable[[Trial], float]:
    scores = defaultdict(list)
    for fold in folds:
        for trial in fold.trials:
            scores[trial.candidate].append(trial.merit)
    return lambda trial: fmean(scores[trial.candidate])
