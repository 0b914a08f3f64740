"""Which maps a fit may learn from, and on which voxels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cogstruct.data.study import Study
from cogstruct.evaluation.folds import assign_folds, is_label
from cogstruct.space.stack import NO_VOXELS, Stack
from cogstruct.training import Training

ALL = "all"  # the split that holds nothing out; the others are named by their held-out fold


@dataclass(frozen=True)
class Design:
    outcome: np.ndarray
    subjects: np.ndarray
    folds: np.ndarray

    @classmethod
    def of(cls, study: Study, n_folds: int, seed: int, literal: bool = False) -> "Design":
        outcome = study.table[study.outcome].to_numpy(str if study.outcome == "label" else float)
        subjects = study.table["subject"].to_numpy(str)
        folds = assign_folds(outcome, None if literal else subjects, n_folds, seed)
        return cls(outcome, subjects, folds)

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
