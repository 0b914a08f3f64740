"""All that one fold learns, from the stack at its voxel size to its predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from cogstruct.evaluation.design import Design
from cogstruct.evaluation.trials import Starts, Trial, fit_starts, literal_trials, nested_trials
from cogstruct.folds import Splits, inner_splits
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
        own_counts: bool = False,
        progress: Callable[[int, int], None] = lambda done, total: None,
        **settings: Any,
    ) -> None:
        self.training, view = design.training(stack, design.training_rows(fold), **settings)
        rows = design.held_out_rows(fold)
        self.held_out, self.truth = view.take(rows), design.outcome[rows]
        self.n_topics, self.own_counts, self.progress = n_topics, own_counts, progress
        self.splits: Splits = []
        if not self.training.literal:
            outcome, subjects = self.training.outcome, self.training.subjects
            self.splits = inner_splits(outcome, subjects, inner_folds, self.training.seed)

    def starts(self) -> Starts:
        """The LDA fits that the three discrete models begin from."""
        starts: dict[str, Any] = {}
        for training in self._at_each(self.n_topics):
            starts |= fit_starts(MODELS["lda"].load().starts, training, self.splits)
        return starts

    def trials(self, name: str, starts: Starts) -> list[Trial]:
        model, trials = MODELS[name], []
        own = self.own_counts and getattr(model.load(), "topic_counts", None)
        for training in self._at_each(own(self.training) if own else self.n_topics):
            if training.literal:
                trials += literal_trials(model, training, self.held_out, self.truth, starts)
            else:
                trials += nested_trials(model, training, self.held_out, self.splits, starts)
        return trials

    def _at_each(self, counts: Sequence[int | None]) -> Iterator[Training]:
        for done, count in enumerate(counts, 1):
            yield replace(self.training, n_topics=count)
            self.progress(done, len(counts))
