"""Six maps on fsaverage5, which tests then store or spoil in one way each."""

from pathlib import Path

import numpy as np
import pandas as pd

from cogstruct.audit.inspection import audit
from cogstruct.data.given import as_table
from cogstruct.data.images.names import hemispheres
from cogstruct.data.source import Source
from toy_maps import refusal
from toy_surfaces import (
    listed,
    noise,
    save_pair,
    walls,
)

VALUES = np.array([noise(seed) * ~walls() for seed in range(6)])


def pairs(folder, values=VALUES):
    return listed([save_pair(folder / f"m{i}", row) for i, row in enumerate(values)])


def both_rows(write):
    def rows(folder):
        table = write(folder)
        sides = [[str(hemispheres(Path(name))[i]) for name in table["image"]] for i in (0, 1)]
        return pd.concat([table.assign(image=sides[i], hemi="LR"[i]) for i in (0, 1)])

    return rows


def problems(table, **keys):
    return "\n".join(refusal(audit, Source(as_table(table), folds=None, **keys)))
