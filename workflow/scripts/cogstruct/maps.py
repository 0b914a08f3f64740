"""A study's maps as arrays, for use from Python."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.data.audit import audit
from cogstruct.data.source import Source
from cogstruct.evaluation.design import TARGET_GROUPS
from cogstruct.folds import strata
from cogstruct.space.stack import NO_VOXELS, read_stacks, write_stacks


@dataclass(frozen=True)
class Maps:
    values: np.ndarray  # maps × voxels
    mask: np.ndarray  # 3-D; its true cells, in C order, are the columns
    affine: np.ndarray
    table: pd.DataFrame  # a row per map


def load_maps(
    table: str | Path,
    voxel_size: float = 8,
    mask: str | Path | None = None,
    resampler: str = "auto",
    **columns: Any,
) -> Maps:
    """Audit, resample and mask the maps of a table or BIDS folder, in the table's own order.

    ``columns`` takes the config keys ``label``, ``target``, ``subject`` and ``zeros``. The mask is
    made from all the maps; the workflow makes one per fold instead.
    """
    mask = None if mask is None else str(mask)
    study = audit(Source(maps=str(table), mask=mask, folds=None, **columns))
    rows = np.argsort(study.table["row"].to_numpy(), kind="stable")
    groups = strata(study.table[study.outcome].to_numpy(), TARGET_GROUPS)[rows]
    with TemporaryDirectory() as folder:
        write_stacks(study, Path(folder), voxel_size, mask=mask, resampler=resampler)
        [stack] = read_stacks(folder)
        usable = stack.usable(rows, groups)
        values, brain = stack.take(rows, usable), stack.mask(usable)
    if brain is None or stack.affine is None or not usable.any():
        raise NO_VOXELS
    return Maps(values, brain, stack.affine, study.table.iloc[rows].reset_index(drop=True))
