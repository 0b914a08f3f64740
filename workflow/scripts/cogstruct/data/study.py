"""An audited study: what every later stage knows of the input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cogstruct import archive
from cogstruct.data.volume import Volume

Geometry = tuple[tuple[int, ...], np.ndarray]


@dataclass(frozen=True, eq=False)
class Study:
    """A row per map, sorted by subject, outcome and content, so that input order never matters.

    `table` has `image`, `path`, `volume`, `dof` (NaN where they do not apply), `row` (the position
    in the input), `subject`, `label` or `target`, and perhaps `task`. Features have no geometries.
    """

    table: pd.DataFrame
    outcome: str  # "label" or "target"
    column: str  # The user's name for the outcome.
    zeros: str  # "missing" or "value"
    geometries: list[Geometry]
    features: np.ndarray | None
    feature_names: list[str]
    inputs: pd.DataFrame
    notes: list[str]
    standard: dict[str, Any] = field(default_factory=dict)  # The fields of a `Standard`.

    def read(self, row: int) -> Volume:
        [(_, volume)] = self.read_many([row])
        return volume

    def read_many(self, rows: Iterable[int]) -> Iterator[tuple[int, Volume]]:
        """Yield (row, volume) in the order on disk, so that a 4-D file is unzipped only once."""
        from cogstruct.data.images import ImageFile

        chosen = self.table.iloc[list(rows)].sort_values(["path", "volume"])
        for path, maps in groupby(chosen.itertuples(), key=lambda row: row.path):
            with ImageFile(path) as file:
                for row in maps:
                    volume = None if pd.isna(row.volume) else int(row.volume)
                    yield row.Index, file.read(volume, None if pd.isna(row.dof) else row.dof)

    def save(self, path: str | Path) -> None:
        geometries = [(shape, affine.tolist()) for shape, affine in self.geometries]
        tables = {"table": self.table.to_dict("list"), "inputs": self.inputs.to_dict("list")}
        archive.save(path, vars(self) | tables | {"geometries": geometries})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        fields = archive.load(path)
        geometries = [(shape, np.array(affine)) for shape, affine in fields["geometries"]]
        tables = {name: pd.DataFrame(fields[name]) for name in ("table", "inputs")}
        return cls(**fields | tables | {"geometries": geometries})
