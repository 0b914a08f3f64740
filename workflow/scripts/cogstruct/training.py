"""What the workflow hands to a model, and what it expects back.

A model's module has one entry point, ``candidates(training)``. It yields ``(settings, model)``
for each setting worth validating, simplest first, since ties go to the first. The caller is done
with a model before it asks for the next, so a path may refit one object from a warm start.

The model takes map values (maps × voxels) and has:

- ``predict`` and, to classify, ``classes_`` and ``decision_function`` (maps × classes, also for
  two classes) or a calibrated ``predict_proba``;
- ``transform`` (proportions) and ``topic_maps()`` (topics × voxels, signed), if it has topics;
- ``coef_`` (classes × voxels, or voxels), if it is a linear decoder;
- ``diagnostics()``, a row of fits.tsv with ``converged`` and ``collapsed``.

A module may also define ``topic_counts(training)``, to use in place of the preset's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

Settings = dict[str, Any]
Candidates = Iterator[tuple[Settings, Any]]


@dataclass(frozen=True)
class Training:
    """All that one fit may learn from. It never holds a held-out map."""

    values: np.ndarray
    outcome: np.ndarray
    subjects: np.ndarray
    mask: np.ndarray | None = None  # None for a feature table
    affine: np.ndarray | None = None
    n_topics: int | None = None
    c_grid: Sequence[float] = (1.0,)
    restarts: int = 1
    seed: int = 0
    literal: bool = False  # the paper's levels and reference class
    chosen: Settings | None = None  # set once validation has picked a candidate
    starts: Sequence[Any] = ()  # fitted LDAs, one per restart, where another job has them
    options: Settings = field(default_factory=dict)  # the model's own part of the config

    def subset(self, rows: np.ndarray, **changes: Any) -> "Training":
        parts = {name: getattr(self, name)[rows] for name in ("values", "outcome", "subjects")}
        return replace(self, **parts, **changes)

    def grid(self, **axes: Sequence[Any]) -> list[Settings]:
        """Every combination of the axes, last axis fastest; or only the chosen one."""
        if self.chosen is not None:
            return [self.chosen]
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
