"""A fitted model with all that it needs to answer for a new map. This is what a file holds."""

from typing import Any

import numpy as np
import pandas as pd

from cogstruct.archive import record
from cogstruct.audit.reading import Row, read_rows_like
from cogstruct.audit.standard import Standard
from cogstruct.decoder.novelty import Novelty
from cogstruct.models.predictor import Predictor
from cogstruct.spaces.space import Space
from cogstruct.spaces.units import Units
from cogstruct.validation.responses import respond


@record("trained")
class Trained:
    space: Space
    standard: Standard
    units: Units | None
    novelty: Novelty
    predictor: Predictor
    spread: float | None  # temperature or error SD; None if the predictor gives its own
    maps: dict[str, np.ndarray]  # by kind, as maps × columns

    def decode(self, maps: Any, dof: float | None = None) -> pd.DataFrame:
        rows = read_rows_like(maps, self.space, self.standard, dof)
        return pd.DataFrame(map(self._answer, rows))

    def _answer(self, row: Row) -> dict[str, Any]:
        """One map at a time, so that no batch can change its answer."""
        predictor, values = self.predictor, row.values[None]
        # Flags see a feature's whole value, and the model only what lies within its limits.
        flags = row.flags + self.novelty.flags(values / self.units.sd if self.units else values)
        values = self.units.transform(values) if self.units else values
        response = respond(predictor, values, predictor.classes).at_spread(self.spread)
        columns = {"predicted": response.predicted} | response.columns()
        if names := predictor.topic_names:
            topics = (f"topic_{name.removeprefix('topic ')}" for name in names)
            columns.update(zip(topics, predictor.proportions(values).T, strict=True))
        if names := predictor.concept_names:
            concepts = (f"concept_{name}" for name in names)
            columns.update(zip(concepts, predictor.concepts(values).T, strict=True))
        cells = {name: column.item() for name, column in columns.items()}
        return {"image": row.image} | cells | {"flags": "; ".join(flags)}
