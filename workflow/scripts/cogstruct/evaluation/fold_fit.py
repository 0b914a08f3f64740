"""All that one fold learns, from the stack at its voxel size to its predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from cogstruct.evaluation.design import Design
from cogstruct.evaluation.folds import Splits, inner_splits
from cogstruct.evaluation.trials import Starts, Trial, fit_starts, literal_trials, nested_trials
from cogstruct.registry import MODELS
from cogstruct.space.stack import Stack
from cogstruct.training import Training


class FoldFit:
    def __init__(
        self,
        design: Design,
        stack: Stack,
        fold: str,
        inner_folds: int,
        n_topics: Sequence[int | None] = (None,),
        progress: Callable[[int, int], None] = lambda done, total: None,
        **settings: Any,
    ) -> None:
        self.training, columns = design.training(stack, design.training_rows(fold), **settings)
        rows = design.held_out_rows(fold)
        self.held_out, self.truth = stack.take(rows, columns), design.outcome[rows]
        self.n_topics, self.progress = n_topics, progress
        self.splits: Splits = []
        if not self.training.literal:
            outcome, subjects = self.training.outcome, self.training.subjects
            self.splits = inner_splits(outcome, subjects, inner_folds, self.training.seed)

    def starts(self) -> Starts:
        """The LDA fits that the three discrete models begin from."""
        starts: dict[str, Any] = {}
        for training in self._per_topic_count():
            starts |= fit_starts(MODELS["lda"].load().starts, training, self.splits)
        return starts

    def trials(self, name: str, starts: Starts) -> list[Trial]:
        model, trials = MODELS[name], []
        for training in self._per_topic_count():
            if training.literal:
                trials += literal_trials(model, training, self.held_out, self.truth, starts)
            else:
                trials += nested_trials(model, training, self.held_out, self.splits, starts)
        return trials

    def _per_topic_count(self) -> Iterator[Training]:
        for done, count in enumerate(self.n_topics, 1):
            yield replace(self.training, n_topics=count)
            self.progress(done, len(self.n_topics))
