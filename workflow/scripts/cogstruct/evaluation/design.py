"""Which maps a fit may learn from, and on which voxels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.errors import InputError
from cogstruct.folds import assign_folds, is_label, strata
from cogstruct.space.stack import NO_VOXELS, Stack
from cogstruct.training import Training
from cogstruct.units import Units

ALL = "all"  # the split that holds nothing out; the others are named by their held-out fold
TARGET_GROUPS = 3  # low, middle and high targets must be covered alike, as classes must


class View(NamedTuple):
    """A stack as one fit sees it."""

    stack: Stack
    columns: np.ndarray
    units: Units | None  # for a feature table

    def take(self, rows: np.ndarray) -> np.ndarray:
        values = self.stack.take(rows, self.columns)
        return self.units.transform(values) if self.units else values


@dataclass(frozen=True)
class Design:
    outcome: np.ndarray
    subjects: np.ndarray
    folds: np.ndarray

    @classmethod
    def of(cls, study: Study, folds: int, seed: int, literal: bool = False) -> "Design":
        outcome = study.table[study.outcome].to_numpy(str if study.outcome == "label" else float)
        subjects = study.table["subject"].to_numpy(str)
        groups = outcome if is_label(outcome) else np.full(len(outcome), study.column)
        sizes = study.table["subject"].groupby(groups).nunique()
        if sizes.min() < folds:  # a change of folds does not rerun the audit
            raise InputError(
                f"{sizes.idxmin()} has {sizes.min()} subjects. Give folds={sizes.min()}."
            )
        return cls(
            outcome, subjects, assign_folds(outcome, None if literal else subjects, folds, seed)
        )

    @classmethod
    def load(cls, path: str) -> "Design":
        return cls(**archive.load(path))

    def training_rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.folds != (0 if split == ALL else int(split)))

    def held_out_rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.folds == int(split))

    def columns(self, stack: Stack, rows: np.ndarray) -> np.ndarray:
        return stack.usable(rows, strata(self.outcome[rows], TARGET_GROUPS))

    def training(self, stack: Stack, rows: np.ndarray, **settings: Any) -> tuple[Training, View]:
        """What ``rows`` offer to learn from, and the view of the stack that they chose."""
        columns = self.columns(stack, rows)
        if not columns.any():
            raise NO_VOXELS
        units = Units().fit(stack.take(rows, columns)) if stack.region is None else None
        view = View(stack, columns, units)
        outcome, subjects, mask = self.outcome[rows], self.subjects[rows], stack.mask(columns)
        return Training(view.take(rows), outcome, subjects, mask, stack.affine, **settings), view
