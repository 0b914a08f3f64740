"""Named columns that lie nowhere."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from cogstruct.archive import record
from cogstruct.spaces.space import Space
from cogstruct.tables import write_table


@record("features")
class Features(Space):
    unit = "feature"
    mixed_units = True

    names: list[str]

    @property
    def column_names(self) -> list[str]:
        return self.names

    def select(self, columns: np.ndarray) -> Self:
        return replace(self, names=list(compress(self.names, columns)))

    def paint(self, maps: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(maps.T, pd.Index(self.names, name="name")).add_prefix("volume_")

    def file_name(self, stem: str) -> str:
        return f"{stem}.tsv"

    def write(self, maps: np.ndarray, folder: Path, stem: str, names: Sequence[str] = ()) -> None:
        write_table(folder / self.file_name(stem), self.paint(maps).reset_index())
