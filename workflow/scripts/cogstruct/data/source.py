"""Where a study's input lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cogstruct.data.images.file import Image


@dataclass(frozen=True)
class Source:
    """The config keys that describe the input. With `folds=None`, outcomes are not checked."""

    maps: str | Path | pd.DataFrame | None = None
    features: str | Path | pd.DataFrame | None = None
    columns: Sequence[str] | None = None
    label: str | None = None
    target: str | None = None
    subject: str | None = None
    ontology: str | Path | pd.DataFrame | None = None
    mask: Image | None = None
    atlas: Image | None = None
    atlas_labels: str | None = None
    zeros: str = "auto"
    folds: int | None = 5
    needs_subjects: bool = True
    # Which maps to take from a BIDS folder that holds several kinds.
    stat: str | None = None
    space: str | None = None
    contrast: str | None = None
