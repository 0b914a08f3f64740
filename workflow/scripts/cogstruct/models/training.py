"""What a model is handed, and what it gives back.

A model's module has one entry point, ``candidates(training)``. It yields ``(settings, fit)`` for
each setting worth validating, simplest first, since ties go to the first.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cogstruct.archive import record
from cogstruct.models.folds import Kind, Splits, inner_splits
from cogstruct.models.predictor import Predictor
from cogstruct.spaces.space import Space

Settings = dict[str, Any]


class LeftOut(NamedTuple):
    values: np.ndarray
    outcome: np.ndarray
    groups: np.ndarray


# Takes the rows to learn from and those left out. Gives the former's fields, and the latter.
Readjust = Callable[[np.ndarray, np.ndarray], tuple[dict[str, Any], LeftOut]]


@dataclass(frozen=True)
class Training:
    """All that one fit may learn from. It never holds a held-out map."""

    values: np.ndarray
    outcome: np.ndarray
    kind: Kind
    groups: np.ndarray  # maps that share one must stay on one side of any split
    space: Space = field(default_factory=Space)
    n_topics: int | None = None
    c_grid: Sequence[float] = (1.0,)
    restarts: int = 1
    seed: int = 0
    maps_only: bool = False  # no prediction will be asked of the fit
    concepts_only: bool = False  # nothing will be asked of it but its predictor's ``concepts``
    as_published: bool = False  # the model's first published form, where it has another
    chosen: Settings | None = None  # set once validation has picked a candidate
    starts: Sequence[Any] = ()  # fits to go on from, where another job has made them
    options: Settings = field(default_factory=dict)  # the model's own part of the config
    ontology: pd.DataFrame | None = None
    priors: np.ndarray | None = None  # its concepts × columns, from the literature
    rivals: np.ndarray | None = None  # maps × classes: those of each map's study, for scoring
    runs: np.ndarray | None = None  # of each map, where those are to be left out, and not people
    removed: np.ndarray | None = None  # maps × orthonormal directions that were regressed out
    readjust: Readjust | None = None  # given where the maps were adjusted, as for confounds

    @property
    def classes(self) -> np.ndarray | None:
        return np.unique(self.outcome) if self.kind == "label" else None

    @property
    def is_sparse(self) -> bool:
        """Residuals of lesions are not: their roots would bring a confound back."""
        return self.space.is_sparse and self.removed is None

    def inner_splits(self, n_folds: int, seed: int) -> Splits:
        wholes = self.groups if self.runs is None or len(set(self.runs)) < 2 else self.runs
        return inner_splits(self.outcome, self.kind, wholes, n_folds, seed)

    def split(
        self, known: np.ndarray, left_out: np.ndarray, **changes: Any
    ) -> tuple["Training", LeftOut]:
        """Any adjustment is learned again, from the ``known`` maps alone.

        Among maps that were adjusted together, one part leans against the rest.
        """
        if self.readjust:
            own, new = self.readjust(known, left_out)
        else:
            own = {"values": self.values[known], "outcome": self.outcome[known]}
            new = LeftOut(self.values[left_out], self.outcome[left_out], self.groups[left_out])
        own |= {
            "groups": self.groups[known],
            "runs": None if self.runs is None else self.runs[known],
        }
        return replace(self, **own, rivals=None, **changes), new

    def subset(self, rows: np.ndarray, **changes: Any) -> "Training":
        return self.split(rows, rows[:0], **changes)[0]

    def grid(self, **axes: Sequence[Any]) -> list[Settings]:
        """Every combination of the axes, last axis fastest; or only the chosen one."""
        if self.chosen is not None:
            return [self.chosen]
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


@record("cluster")
class Cluster:
    """A Gaussian on the space's lattice, in which weights are expected to lie."""

    output: int  # the one that it bears on most
    effect: np.ndarray  # its weights for each output, at unit norm
    centre: np.ndarray
    covariance: np.ndarray
    weight: float  # its prior variance at the centre
    share: float  # of the prior's variance
    probability: float  # that there is a cluster here
    gain: float = np.nan  # in log evidence, after the cost of the search
    p_value: float = np.nan  # of the gain, against shuffled outcomes
    supported: bool = False
    stability: float = np.nan  # the share of fits to half of the people that have it
    # On a mesh: to each column. The centre is then a column, and the covariance one number.
    distances: np.ndarray | None = None

    @property
    def sign(self) -> int:
        return 1 if self.effect[self.output] > 0 else -1

    @property
    def is_likely(self) -> bool:
        return self.probability > 0.5

    def meets(self, other: "Cluster") -> bool:
        """Whether they have like effects, and centres within two SDs of their difference."""
        offset = other.centre - self.centre
        if self.distances is not None:
            offset = self.distances[other.centre]
        squared = offset @ np.linalg.solve(self.covariance + other.covariance, offset)
        return bool(squared <= 4 and self.effect @ other.effect > 0.5)


class Fit(NamedTuple):
    predictor: Predictor
    maps: dict[str, np.ndarray]  # by kind, as maps × columns: ``topics`` or ``weights``, and more
    diagnostics: dict[str, Any]  # a row of fits.tsv, with ``converged`` and ``collapsed``
    clusters: Sequence[Cluster] = ()


Candidates = Iterator[tuple[Settings, Fit]]
