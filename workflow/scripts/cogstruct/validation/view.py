"""A stack as one fit sees it: the columns and units that its training maps choose."""

from typing import Any

import numpy as np

from cogstruct.data.stack import NO_VOXELS, Stack
from cogstruct.models.training import Training
from cogstruct.spaces.units import Units
from cogstruct.validation.design import Design


def usable_columns(design: Design, stack: Stack, rows: np.ndarray) -> np.ndarray:
    return stack.usable(rows, design.strata_of(rows))


class View:
    def __init__(self, design: Design, stack: Stack, rows: np.ndarray) -> None:
        self.design, self.stack, self.rows = design, stack, rows
        self.columns = usable_columns(design, stack, rows)
        if not self.columns.any():
            raise NO_VOXELS
        self.space = stack.space.select(self.columns)
        self.units = Units.of(stack.take(rows, self.columns)) if self.space.mixed_units else None

    def take(self, rows: np.ndarray) -> np.ndarray:
        values = self.stack.take(rows, self.columns)
        return self.units.transform(values) if self.units else values

    def training(self, **settings: Any) -> Training:
        design, rows = self.design, self.rows
        return Training(
            self.take(rows),
            design.outcome[rows],
            design.kind,
            design.groups[rows],
            self.space,
            **settings,
        )
