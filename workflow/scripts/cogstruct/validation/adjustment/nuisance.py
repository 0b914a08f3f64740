"""What a model must not learn from: the confounds, and what its site says of a map's outcome."""

import numpy as np

from cogstruct.models.classes import class_means
from cogstruct.models.residuals import TINY, basis, without
from cogstruct.validation.adjustment.whole import Adjustment
from cogstruct.validation.design import Design


class Nuisance:
    """Regressed out of the training ``rows``, and out of their target.

    Where sites are left out, only their differences in the outcome go. The others stay in the
    maps, so that the model learns to ignore them; and a new site needs no term of its own.
    """

    def __init__(self, design: Design, rows: np.ndarray, adjustment: Adjustment) -> None:
        self.design, self.rows, self.adjustment = design, rows, adjustment
        self.sites, self.leanings = np.empty(0, str), np.empty((0, 0))
        if "split" in design.setting_keys and design.needs_matching:
            outcome, sites = design.outcome[rows], design.factors["split"][rows]
            coded = outcome[:, None] == np.unique(outcome) if design.kind == "label" else outcome
            coded = (coded - coded.mean(axis=0)) / (coded.std() or 1.0)
            self.sites = np.unique(sites)
            self.leanings = class_means(coded.reshape(len(rows), -1), sites)
        self.directions = basis(terms := self._terms(rows))
        # From the directions, so that both leave out the same rounding.
        self._inverse = np.linalg.pinv(self.directions.T @ terms, rtol=TINY) @ self.directions.T

    def without(self, values: np.ndarray) -> np.ndarray:
        """Of the training maps."""
        return without(self.directions, values) if self.directions.size else values

    def fitted(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Its part in ``rows``, as the training maps' ``values`` show it."""
        terms, inverse = (each.astype(values.dtype) for each in (self._terms(rows), self._inverse))
        return terms @ (inverse @ values)

    def outcome(self, rows: np.ndarray) -> np.ndarray:
        outcome = self.design.outcome
        if self.design.kind == "label" or not (self.directions.size and len(rows)):
            return outcome[rows]
        return outcome[rows] - self.fitted(outcome[self.rows], rows)

    def unexplained(self) -> float:
        """The variance of a new map's target that no model was shown."""
        if self.design.kind == "label" or not self.directions.size:
            return 0.0
        design, target = self.design, self.design.outcome[self.rows]
        taken = self.fitted(target, self.rows)
        if design.roles.get("study") != design.roles.get("split"):  # a known study's is given back
            taken -= self.adjustment.offsets(design.about(self.rows))
        # A few sites lie nearer to their own mean than a new one will.
        new_site = 2 * np.var(self.leanings) / (len(self.sites) - 1) if self.sites[1:].size else 0
        return float(np.var(taken) + new_site * np.var(target))

    def _terms(self, rows: np.ndarray) -> np.ndarray:
        parts = [np.empty((len(rows), 0))]
        if confounds := self.adjustment.confounds:
            parts.append(confounds.coding(self.adjustment.regressors(self.design.about(rows))))
        if len(self.sites):
            parts.append((self.design.factors["split"][rows, None] == self.sites) @ self.leanings)
        return np.hstack(parts)
