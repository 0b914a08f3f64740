"""Confounds as regressors, and their part in the maps and in the outcome."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cogstruct.archive import record
from cogstruct.errors import InputError, some
from cogstruct.models.residuals import TINY


@record("coding")
class Coding:
    """An indicator per category, and a quadratic spline per number. All average 0 in training.

    A skewed number, such as motion or a lesion's volume, has a parabola, and a spline in its rank.
    """

    levels: dict[str, list[str]]
    ranges: dict[str, list[float]]  # mean, SD, least and greatest
    quantiles: dict[str, list[float]]  # of the skewed ones
    knots: dict[str, list[float]]
    crossed: list[str]  # the categories in which each number has a slope of its own
    means: np.ndarray | float = 0.0

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        levels, ranges, quantiles, knots = {}, {}, {}, {}
        for name, cells in table.rename(columns=str).items():
            if not is_numeric_dtype(cells):
                levels[name] = sorted(set(cells))
                continue
            sd = cells.std(ddof=0) or 1.0
            ranges[name] = [*map(float, (cells.mean(), sd, cells.min(), cells.max()))]
            if abs(cells.skew()) > 1:
                quantiles[name] = sorted(set(cells.quantile(np.linspace(0, 1, 21))))
            knots[name] = sorted(set(cells.quantile(np.linspace(0, 1, _room(cells) + 2)[1:-1])))
        room = _room(table) // len(ranges) if ranges else 0
        crossed = [name for name, known in levels.items() if 0 < len(known) - 1 <= room]
        coding = cls(levels, ranges, quantiles, knots, crossed)
        return replace(coding, means=coding(table).mean(axis=0))

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        """A category that training did not have counts as the average one."""
        parts, contrasts = [np.empty((len(table), 0))], []
        for name, levels in self.levels.items():
            members = table[name].to_numpy(str)[:, None] == levels
            parts.append(np.where(members.any(axis=1, keepdims=True), members, np.nan))
            contrasts += [parts[-1] - 1 / len(levels)] * (name in self.crossed)
        for name, (mean, sd, low, high) in self.ranges.items():
            numbers, knots = numbers_in(table[name]), np.array(self.knots[name])
            # A curve says nothing beyond the range that it was fitted on.
            along, at = ((each - mean) / sd for each in (numbers.clip(low, high), knots))
            parts.append(np.c_[(numbers - mean) / sd, along**2])
            parts += [each * (numbers[:, None] - mean) / sd for each in contrasts]
            if steps := self.quantiles.get(name):
                ranks = np.linspace(-2, 2, len(steps))
                along, at = (np.interp(each, steps, ranks) for each in (numbers, knots))
                parts.append(np.c_[along, along**2])
            parts.append(np.maximum(along[:, None] - at, 0) ** 2)
        return np.nan_to_num(np.hstack(parts) - self.means)

    def flags(self, row: pd.Series) -> list[str]:
        found = [f"new {name}" for name, known in self.levels.items() if row[name] not in known]
        for name, (_, sd, low, high) in self.ranges.items():
            found += [f"{name} out of range"] * (not low - sd <= float(row[name]) <= high + sd)
        return found


@record("confounds")
class Confounds:
    """Their effect on each column's mean, and on the size of what is left of a map.

    A scanner's gain would survive the first, and tell its site to any model that scales maps. So
    would a lesion's size.
    """

    coding: Coding
    mean: np.ndarray
    slopes: np.ndarray  # regressors × columns
    log_gains: np.ndarray  # per regressor
    reach: float  # the largest log gain in training

    @classmethod
    def of(cls, values: np.ndarray, table: pd.DataFrame, gains: bool) -> Self:
        coding, mean = Coding.of(table), values.mean(axis=0)
        inverse = np.linalg.pinv(regressors := coding(table), rtol=TINY).astype(values.dtype)
        found = cls(coding, mean, inverse @ (values - mean), np.zeros(len(inverse)), 0.0)
        if not gains:
            return found
        freedom = (1 - np.vecdot(regressors, inverse.T) - 1 / len(values)).clip(1e-6)
        sizes = np.linalg.norm(found(values, table) - mean, axis=1) / np.sqrt(freedom)
        logs = np.log(np.maximum(sizes, 1e-3 * sizes.mean() + 1e-30))
        logs -= np.average(logs, weights=freedom)
        # The slight penalty keeps a category of one map, which leaves nothing to measure, at 0.
        weighted = regressors.T * freedom
        log_gains = np.linalg.solve(
            weighted @ regressors + 0.1 * np.eye(len(inverse)), weighted @ logs
        )
        # Lesions differ so much in size that a few of them would show a gain by chance.
        fitted = regressors @ log_gains
        chance = np.trace(inverse @ regressors) * np.var(logs - fitted) / max(freedom.mean(), 1e-6)
        log_gains *= max(1 - chance / (fitted @ fitted + 1e-12), 0)
        return replace(found, log_gains=log_gains, reach=np.abs(regressors @ log_gains).max())

    def __call__(self, values: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        regressors = self.coding(table).astype(values.dtype)
        gains = np.exp((regressors @ self.log_gains).clip(-self.reach, self.reach))
        left = values - self.mean - regressors @ self.slopes
        return self.mean + left / gains[:, None].astype(values.dtype)


def _room(cells: pd.Series | pd.DataFrame) -> int:
    """How many terms beyond a parabola the sample affords: 40 maps and 10 values for each."""
    return min(len(cells) // 40, len(cells.drop_duplicates()) // 10, 6)


def numbers_in(cells: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if not np.isfinite(numbers).all():
        odd = some(sorted(set(cells[~np.isfinite(numbers)])))
        raise InputError(f"{cells.name} was a number in training, but is {odd} here. Give numbers.")
    return numbers.to_numpy()
