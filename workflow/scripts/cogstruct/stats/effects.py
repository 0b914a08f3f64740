"""An outcome can vary between people and within them. Each part needs a shuffle of its own."""

from dataclasses import dataclass

import numpy as np

from cogstruct.models.classes import person_means
from cogstruct.validation.design import Design

BETWEEN, WITHIN = "between", "within"
MIN_PEOPLE = 3
# Of the outcome's variance. A few missing maps put about 1% of it between people.
MIN_BETWEEN = 0.05


@dataclass(frozen=True)
class Effect:
    """Its cases are people's mean maps, or else maps less their person's mean."""

    name: str
    people: np.ndarray  # of each map, counted from 0
    rows: np.ndarray  # the maps that take part
    outcome: np.ndarray  # cases × classes, as shares of a case; or one column of targets

    @property
    def subjects(self) -> np.ndarray:
        """Of each case."""
        return np.arange(len(self.outcome)) if self.name == BETWEEN else self.people[self.rows]

    def cases(self, values: np.ndarray) -> np.ndarray:
        means = person_means(values, self.people)
        return means if self.name == BETWEEN else values[self.rows] - means[self.subjects]

    def varying(self) -> np.ndarray:
        """The part of ``outcome`` that this effect is about. No shuffle moves the rest."""
        sets = np.unique_inverse(self._blocks()).inverse_indices
        return self.outcome - person_means(self.outcome, sets)[sets]

    def orders(self, n: int, seed: int) -> np.ndarray:
        """(1 + n) × cases indices into ``outcome``; the first row is the outcome as observed."""
        rng, blocks = np.random.default_rng(seed), self._blocks()
        grouped = np.argsort(blocks, kind="stable")
        orders = np.tile(np.arange(len(blocks)), (1 + n, 1))
        for order in orders[1:]:
            order[grouped] = np.lexsort((rng.random(len(blocks)), blocks))
        return orders

    def _blocks(self) -> np.ndarray:
        return np.zeros(len(self.outcome), int) if self.name == BETWEEN else self.subjects


def effects(design: Design) -> list[Effect]:
    """Those that the study can show: one, or both."""
    outcome = design.outcome
    _, first, people = np.unique(design.blocks, return_index=True, return_inverse=True)
    if design.classes is not None:
        columns = (outcome[:, None] == design.classes).astype(float)
    else:
        columns = ((outcome - outcome.mean()) / outcome.std())[:, None]
    means = person_means(columns, people)
    varies = np.bincount(people, outcome != outcome[first][people]) > 0
    found, rows = [], np.flatnonzero(varies[people])
    if varies.sum() >= MIN_PEOPLE:
        found.append(Effect(WITHIN, people, rows, columns[rows]))
    if not found or np.mean(means[people].var(axis=0) / columns.var(axis=0)) >= MIN_BETWEEN:
        found.insert(0, Effect(BETWEEN, people, np.arange(len(people)), means))
    return found
