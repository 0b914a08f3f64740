"""Maps at the input's own resolution, though the models were fitted on coarser voxels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cogstruct.data.stack import Stack
from cogstruct.models.concepts.shaping import Shaper, Strengths
from cogstruct.stats.map_set import MapSet
from cogstruct.validation.view import View, usable_columns


class Detail:
    """All maps in ``stack``, adjusted as in ``view``. With no such stack, the view itself."""

    def __init__(self, view: View, stack: Stack | None) -> None:
        self.view, self.stack, self.space = view, None, view.space
        if stack and (columns := usable_columns(view.design, stack, view.rows)).any():
            self.stack, self.columns, self.space = stack, columns, stack.space.select(columns)
        self.about = view.design.about(view.rows)

    def blocks(self) -> Iterator[np.ndarray]:
        """Some of the columns at a time."""
        if not self.stack:
            yield self.view.take(self.view.rows)
            return
        for values in self.stack.blocks(self.view.rows, self.columns):
            yield self.view.adjustment.of_other_columns(values, self.about)

    def summed(self, map_sets: Sequence[MapSet], as_learned: bool) -> list[MapSet]:
        """Each map that is a mixture of the study's, from the originals. Others keep their space.

        ``as_learned`` is for mixtures of the maps that models are trained on.
        """
        mixtures = [each for found in map_sets for each in found.mixtures.values()]
        if not self.stack or not mixtures:
            return list(map_sets)
        blocks, weights = self.blocks(), np.vstack(mixtures).astype(np.float32)
        sums = np.hstack([weights @ (self._learned(b) if as_learned else b) for b in blocks])
        each, parts = iter(np.split(sums, np.cumsum([*map(len, mixtures)]))), []
        shaper = Shaper(self.space.lattice, self.space.n_columns, self.space.midline)
        for found in map_sets:
            rest = {kind: maps for kind, maps in found.maps.items() if kind not in found.mixtures}
            fine = {
                kind: shaper(next(each), Strengths(**found.strengths)) for kind in found.mixtures
            }
            parts += [replace(found, maps=rest), replace(found, maps=fine, space=self.space)]
        return [part for part in parts if part.maps]

    def _learned(self, values: np.ndarray) -> np.ndarray:
        design, adjustment = self.view.design, self.view.adjustment
        outcome = design.outcome[self.view.rows]
        return adjustment.for_learning(values, outcome, self.about, design.kind == "target")[0]
