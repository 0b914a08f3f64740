"""All that one split learns, from the stack at its voxel size to its predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.data.stack import Stack
from cogstruct.literature.priors import concept_priors
from cogstruct.models.folds import Splits
from cogstruct.models.predictor import Predictor
from cogstruct.models.registry import MODELS
from cogstruct.models.training import Settings, Training
from cogstruct.validation.design import Design
from cogstruct.validation.protocol import PROTOCOLS
from cogstruct.validation.responses import Response
from cogstruct.validation.trials import Learner, Starts, Trial
from cogstruct.validation.view import View


@dataclass(frozen=True)
class Search:
    """The settings that one model's fits depend on."""

    protocol: str = "nested"
    inner_folds: int = 3
    seed: int = 0
    n_topics: Sequence[int | None] = (None,)
    c_grid: Sequence[float] = (1.0,)
    restarts: int = 1
    options: Settings = field(default_factory=dict)
    ontology: pd.DataFrame | None = None

    @cached_property
    def _priors(self) -> dict[Any, np.ndarray]:
        """Views of one stack mostly keep the same columns."""
        return {}

    def training(self, view: View) -> Training:
        priors = None
        if self.ontology is not None and view.space.in_mni:
            known = self._priors.get(key := (view.stack.space, view.columns.tobytes()))
            priors = concept_priors(self.ontology, view.space) if known is None else known
            self._priors[key] = priors
        return view.training(
            c_grid=self.c_grid,
            restarts=self.restarts,
            seed=self.seed,
            as_published=PROTOCOLS[self.protocol].as_published,
            options=self.options,
            ontology=self.ontology,
            priors=priors,
        )


class Tuning:
    def __init__(
        self,
        design: Design,
        stack: Stack,
        split: str,
        search: Search,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self.search, self.protocol, self.progress = search, PROTOCOLS[search.protocol], progress
        view, rows = View(design, stack, design.training_rows(split)), design.held_out_rows(split)
        self.training = search.training(view)
        self.held_out = view.take(rows), design.outcome[rows]
        self.view, self._about = view, design.about(rows)

    @cached_property
    def splits(self) -> Splits:
        search, view = self.search, self.view
        return self.protocol.inner_splits(view.design, view.rows, search.inner_folds, search.seed)

    def starts(self, name: str) -> Starts:
        """The fits that this model, and those that share them, go on from."""
        shared, starts = MODELS[name].load_starts().shared_starts, dict[str, Any]()
        for training in self._at_each_count():
            starts[f"{training.n_topics}"] = shared(training)
            for i, (rows, _) in enumerate(self.splits):
                starts[f"{training.n_topics}/{i}"] = shared(training.subset(rows, restarts=1))
        return starts

    def trials(self, name: str, starts: Starts | None = None) -> list[Trial]:
        """With the held-out maps' predictions at each topic count."""
        learner, starts = Learner.named(name), starts or {}
        return [
            trial
            for training in self._at_each_count()
            for trial in self.protocol.trials(
                learner, training, self.splits, starts, self.answer, self.held_out[1]
            )
        ]

    def answer(self, predictor: Predictor) -> Response:
        """For the held-out maps."""
        classes = self.training.classes
        return self.view.adjustment.respond(predictor, self.held_out[0], classes, self._about)

    def validated(self, learner: Learner) -> list[Trial]:
        """On the inner folds alone."""
        trainings = self._at_each_count()
        return [trial for each in trainings for trial in learner.trials(each, self.splits, {})]

    def _at_each_count(self) -> Iterator[Training]:
        counts = self.search.n_topics
        for done, count in enumerate(counts, 1):
            yield replace(self.training, n_topics=count)
            self.progress(done, len(counts))
