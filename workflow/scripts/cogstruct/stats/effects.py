"""An outcome can vary between people and within them. Each part needs a shuffle of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cogstruct.models.classes import person_means
from cogstruct.models.folds import MIN_UNITS
from cogstruct.models.residuals import basis, without
from cogstruct.validation.adjustment.centring import centred
from cogstruct.validation.adjustment.confounds import Coding
from cogstruct.validation.design import Design, joined

BETWEEN, WITHIN = "between", "within"
MIN_PEOPLE = 3
# Of the outcome's variance. A few missing maps put about 1% of it between people.
MIN_BETWEEN = 0.05
MOST_BENDS, CASES_PER_BEND = 10, 6


@dataclass(frozen=True)
class Effect:
    """Its cases are people's mean maps, or else maps less their person's mean."""

    name: str
    rows: np.ndarray  # the maps that take part
    people: np.ndarray  # of each of those, counted from 0
    outcome: np.ndarray  # cases × classes, as shares of a case; or one column of targets
    families: np.ndarray  # of each case, counted from 0: they stay together
    blocks: np.ndarray  # likewise: no shuffle leaves one
    units: np.ndarray  # of each case: the independent whole whose sign it shares
    nuisance: np.ndarray  # cases × orthonormal directions of the confounds that vary in a block
    runs: np.ndarray | None = None  # of each case, where those are left out in place of people

    @property
    def is_conditional(self) -> bool:
        return bool(self.nuisance.size or (self.name == BETWEEN and self.blocks.any()))

    @cached_property
    def dof(self) -> int:
        """What the blocks and the confounds leave."""
        return len(self.blocks) - len(set(self.blocks)) - self.nuisance.shape[1]

    @property
    def variance(self) -> float:
        """Of the outcome, summed over the maps: how much of it this effect is about."""
        varying = self.varying()
        return float(np.sum((varying[self.people] if self.name == BETWEEN else varying) ** 2))

    def cases(self, values: np.ndarray) -> np.ndarray:
        if self.name == BETWEEN:
            return person_means(values[self.rows], self.people)
        return centred(values[self.rows], self.blocks)

    def residual(self, cases: np.ndarray) -> np.ndarray:
        """What neither the blocks nor the confounds explain."""
        return without(self.nuisance, centred(cases, self.blocks))

    def whitened_residual(self, cases: np.ndarray, sds: np.ndarray) -> np.ndarray:
        """Likewise by weighted least squares, in units of ``sds``, a column of the cases'."""
        sds = sds.astype(cases.dtype)
        totals = person_means(sds**-2, self.blocks)

        def whitened(values: np.ndarray) -> np.ndarray:
            return (
                values - (person_means(values / sds**2, self.blocks) / totals)[self.blocks]
            ) / sds

        return without(basis(whitened(self.nuisance)), whitened(cases))

    def varying(self) -> np.ndarray:
        """The part of ``outcome`` that this effect is about. No shuffle moves the rest."""
        varying = self.residual(self.outcome)
        return varying * (varying.std(axis=0) > 1e-9)

    def n_units(self) -> np.ndarray:
        """For each column of ``outcome``, the units that have a say in it."""
        varies = np.abs(centred(self.outcome, self.blocks)) > 1e-9
        return np.array([len(set(self.units[column])) for column in varies.T])

    def orders(self, n: int, seed: int) -> np.ndarray:
        """(1 + n) × cases indices into ``outcome``; the first row is the outcome as observed.

        Families of one size swap as wholes, and relatives among themselves.
        """
        rng, families = np.random.default_rng(seed), self.families
        sizes = np.bincount(families)[families]
        has_relatives = self.name == BETWEEN and sizes.max() > 1
        kinds = (sizes, self.blocks) if has_relatives else (self.blocks,)
        grouped = np.lexsort((families, *kinds) if has_relatives else kinds)
        orders = np.tile(np.arange(len(families)), (1 + n, 1))
        for order in orders[1:]:
            swaps = [rng.random(len(families))[families]] if has_relatives else []
            order[grouped] = np.lexsort((rng.random(len(families)), *swaps, *kinds))
        return orders


def random_signs(n: int, n_units: int, seed: int | list[int]) -> np.ndarray:
    """(1 + n) × units of ±1; the first row changes nothing."""
    signs = np.random.default_rng(seed).choice(np.array([-1, 1], np.float32), (1 + n, n_units))
    signs[0] = 1
    return signs


def is_case_study(design: Design) -> bool:
    """Whether its voxels can be tested only in these people, and not for people at large."""
    n_people = len(set(design.subjects if design.has_few_people else design.groups))
    return design.is_about_these_people and n_people < MIN_UNITS


def effects(
    design: Design, classes: tuple[str, str] | None = None, like: Sequence[Effect] = ()
) -> list[Effect]:
    """Those that the study can show: one, or both. With ``classes``, in the maps of those two.

    ``like`` are the effects of the same study with other confounds, which are then to be matched.
    """
    outcome, rows = design.outcome, np.arange(len(design.outcome))
    if classes:
        rows, columns = rows[np.isin(outcome, classes)], 1.0 * (outcome == classes[0])[:, None]
    elif design.classes is not None:
        columns = (outcome[:, None] == design.classes).astype(float)
    else:
        columns = ((outcome - outcome.mean()) / outcome.std())[:, None]
    held = {"setting": design.settings, "set": design.sets}
    held |= {"subject": design.subjects} if design.has_few_people else {}
    fixed = pd.DataFrame(held).join(design.confounds.add_prefix("confound "))
    within = _within(design, rows, columns, fixed)
    if within and "center" in design.factors and _is_constant(design.blocks, design.sets):
        return [within]  # centring leaves no person a mean map
    between = _between(design, rows, columns, fixed)
    if not within:
        return [between]
    share = np.mean(between.varying()[between.people].var(axis=0) / columns[rows].var(axis=0))
    has_both = len(like) == 2 if like else share >= MIN_BETWEEN
    return [between, within] if has_both else [within]


def _within(
    design: Design, rows: np.ndarray, columns: np.ndarray, fixed: pd.DataFrame
) -> Effect | None:
    """Within each person's run or study, where that loses little; else within the person."""
    finer, coarser = joined([design.blocks, design.settings])[rows], design.blocks[rows]
    varies = [_varies(design.outcome[rows], sets) for sets in (finer, coarser)]
    is_fine = 2 * varies[0].sum() > varies[1].sum() and not _is_constant(finer, coarser)
    kept = varies[not is_fine]
    rows, blocks = rows[kept], _codes((finer if is_fine else coarser)[kept])
    families = _families(design)[rows]
    if len(set(families)) < (2 if design.has_few_people else MIN_PEOPLE):
        return None
    table = fixed.iloc[rows]
    table = table[[name for name in table if not _is_constant(table[name], blocks)]]
    nuisance = _nuisance(table, np.arange(len(rows)), blocks, columns[rows])
    found = Effect(
        WITHIN, rows, blocks, columns[rows], _codes(families), blocks, families, nuisance
    )
    if not design.is_about_these_people:
        return found
    units = families
    if is_case_study(design):  # two maps to a run have one sign between them
        units = blocks if len(blocks) == 2 * len(set(blocks)) else rows
    return replace(found, units=units, runs=design.factors["split"][rows])


def _between(design: Design, rows: np.ndarray, columns: np.ndarray, fixed: pd.DataFrame) -> Effect:
    """Between families as wholes, where relatives never differ in the outcome."""
    people, families = _codes(design.blocks[rows]), _families(design)[rows]
    columns, fixed = columns[rows], fixed.iloc[rows]
    if np.allclose(centred(person_means(columns, people)[people], families), 0):
        people = _codes(families)
    first, means = np.unique(people, return_index=True)[1], person_means(columns, people)
    levels = [n for n in fixed.select_dtypes(exclude="number") if _is_constant(fixed[n], families)]
    blocks = _codes(joined([np.zeros(len(people)), *(fixed[name] for name in levels)])[first])
    # The blocks remove their means; but a number may have a slope of its own in each of a few.
    table = fixed.drop(columns=[name for name in levels if fixed[name].nunique() > 10])
    nuisance, units = _nuisance(table, people, blocks, means), families[first]
    return Effect(BETWEEN, rows, people, means, _codes(units), blocks, units, nuisance)


def _nuisance(
    table: pd.DataFrame, cases: np.ndarray, blocks: np.ndarray, outcome: np.ndarray
) -> np.ndarray:
    """The confounds' usual terms, and as many more bends in each number as the outcome shows.

    A curve misleads only if the outcome follows it too. Generalised cross-validation counts them.
    """

    def widened(known: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return np.c_[known, basis(without(known, centred(person_means(terms, cases), blocks)))]

    def error(directions: np.ndarray) -> float:
        # A bend counts twice, since one that only fits noise costs a small study its power.
        dof = len(blocks) - len(set(blocks)) - 2 * directions.shape[1] + usual.shape[1]
        left = without(directions, centred(outcome, blocks))
        return np.sum(left**2) / dof**2 if dof > len(blocks) / 4 else np.inf

    found = usual = widened(np.empty((len(blocks), 0)), Coding.of(table)(table))
    for _, cells in table.select_dtypes("number").items():
        most = min(min(cells.nunique(), len(blocks)) // CASES_PER_BEND, MOST_BENDS)
        waves = np.cos(np.pi * np.outer(cells.rank(pct=True), np.arange(1, most + 1)))
        found = min([found, *(widened(found, waves[:, :k]) for k in range(2, most + 1))], key=error)
    return found


def _families(design: Design) -> np.ndarray:
    return _codes(design.groups if design.group_key == "family" else design.blocks)


def _codes(names: np.ndarray) -> np.ndarray:
    return np.unique_inverse(names).inverse_indices


def _varies(values: np.ndarray, within: np.ndarray) -> np.ndarray:
    """For each map, whether its set has several values."""
    codes, sets = _codes(np.asarray(values)), _codes(within)
    return np.isin(sets, sets[codes != codes[np.unique(sets, return_index=True)[1]][sets]])


def _is_constant(values: np.ndarray, within: np.ndarray) -> bool:
    return not _varies(values, within).any()
