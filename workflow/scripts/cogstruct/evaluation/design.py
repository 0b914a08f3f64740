"""Which maps a fit may learn from, and on which voxels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.errors import InputError
from cogstruct.folds import assign_folds, is_label
from cogstruct.space.stack import NO_VOXELS, Stack
from cogstruct.training import Training

ALL = "all"  # the split that holds nothing out; the others are named by their held-out fold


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
        groups = self.outcome[rows] if is_label(self.outcome) else np.zeros(len(rows))
        return stack.usable(rows, groups)

    def training(
        self, stack: Stack, rows: np.ndarray, **settings: Any
    ) -> tuple[Training, np.ndarray]:
        """What ``rows`` offer to learn from, and the columns of the stack that they chose."""
        columns = self.columns(stack, rows)
        if not columns.any():
            raise NO_VOXELS
        values, mask = stack.take(rows, columns), stack.mask(columns)
        outcome, subjects = self.outcome[rows], self.subjects[rows]
        return Training(values, outcome, subjects, mask, stack.affine, **settings), columns
