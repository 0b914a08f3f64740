"""An audited study: what every later stage knows of the input."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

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
        text = {
            "table": self.table.to_dict("list"),
            "inputs": self.inputs.to_dict("list"),
            "outcome": self.outcome,
            "column": self.column,
            "zeros": self.zeros,
            "feature_names": self.feature_names,
            "notes": self.notes,
        }
        arrays: dict[str, Any] = {
            "text": np.frombuffer(json.dumps(text).encode(), dtype=np.uint8),
            "shapes": np.array([shape for shape, _ in self.geometries]),
            "affines": np.array([affine for _, affine in self.geometries]),
        }
        if self.features is not None:
            arrays["features"] = self.features
        with Path(path).open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with np.load(path) as arrays:
            text = json.loads(arrays["text"].tobytes())
            shapes = map(tuple, arrays["shapes"].tolist())
            return cls(
                table=pd.DataFrame(text.pop("table")),
                inputs=pd.DataFrame(text.pop("inputs")),
                geometries=list(zip(shapes, arrays["affines"], strict=True)),
                features=arrays.get("features"),
                **text,
            )
