"""Who and what each map is. Validation and statistics take every split and block from here."""

from dataclasses import field, replace
from typing import Self, cast

import numpy as np
import pandas as pd

from cogstruct.archive import record
from cogstruct.audit.study import Study
from cogstruct.errors import InputError
from cogstruct.models.folds import Kind, Splits, assign_folds, halvings, inner_splits, strata

ALL = "all"  # the split that holds nothing out; the others are named by their held-out fold


@record("design")
class Design:
    kind: Kind
    outcome: np.ndarray
    subjects: np.ndarray
    folds: np.ndarray | None = None  # the name of the split that holds each map out
    name: str = "outcome"  # the user's
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)  # image, task and all others

    @classmethod
    def of(cls, study: Study) -> Self:
        table = study.table
        return cls(
            cast(Kind, study.outcome),
            table[study.outcome].to_numpy(str if study.outcome == "label" else float),
            table["subject"].to_numpy(str),
            name=study.column,
            columns=table.filter(["image", "task"]).join(study.others),
        )

    @property
    def classes(self) -> np.ndarray | None:
        return np.unique(self.outcome) if self.kind == "label" else None

    @property
    def output_names(self) -> list[str]:
        return [self.name] if self.classes is None else self.classes.astype(str).tolist()

    @property
    def tasks(self) -> np.ndarray | None:
        return self.columns["task"].to_numpy(str) if "task" in self.columns else None

    @property
    def groups(self) -> np.ndarray:
        """Maps that share one stay on one side of every split."""
        return self.subjects

    @property
    def blocks(self) -> np.ndarray:
        """Outcomes are exchangeable within one, and whole ones with each other."""
        return self.subjects

    @property
    def units(self) -> np.ndarray:
        """What is independent, and so what an interval counts."""
        return self.groups

    @property
    def splits(self) -> list[str]:
        return (
            []
            if self.folds is None
            else sorted(set(self.folds.tolist()), key=lambda name: (len(name), name))
        )

    def with_folds(self, n_folds: int, seed: int, grouped: bool = True) -> Self:
        classes = self.outcome if self.kind == "label" else np.full(len(self.outcome), self.name)
        sizes = pd.Series(self.groups).groupby(classes).nunique()
        if sizes.min() < n_folds:  # a change of folds does not rerun the audit
            raise InputError(
                f"{sizes.idxmin()} has {sizes.min()} subjects. Give folds={sizes.min()}."
            )
        groups = self.groups if grouped else None
        folds = assign_folds(self.outcome, self.kind, groups, n_folds, seed)
        return replace(self, folds=folds.astype(str))

    def training_rows(self, split: str) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.outcome)), self.held_out_rows(split))

    def held_out_rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.folds == split)

    def strata_of(self, rows: np.ndarray) -> np.ndarray:
        """Their classes; or whether their target is low, middle or high among them."""
        return strata(self.outcome[rows], self.kind)

    def inner_splits(self, rows: np.ndarray, n_folds: int, seed: int) -> Splits:
        """Positions within ``rows``."""
        return inner_splits(self.outcome[rows], self.kind, self.groups[rows], n_folds, seed)

    def halvings(self, n_times: int, seed: int) -> Splits:
        return halvings(self.outcome, self.kind, self.groups, n_times, seed)
