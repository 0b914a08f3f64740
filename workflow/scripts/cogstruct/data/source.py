"""Where a study's input lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cogstruct.data.spreadsheet import Table


@dataclass(frozen=True)
class Source:
    """The config keys that describe the input. With `folds=None`, outcomes are not checked."""

    maps: str | Path | Table | None = None
    features: str | Path | Table | None = None
    columns: Sequence[str] | None = None
    label: str | None = None
    target: str | None = None
    subject: str | None = None
    ontology: str | Path | Table | None = None
    mask: Any = None  # a path or an image, as is the atlas
    atlas: Any = None
    atlas_labels: str | None = None
    zeros: str = "auto"
    folds: int | None = 5
    needs_subjects: bool = True
    # Which maps to take from a BIDS folder that holds several kinds.
    stat: str | None = None
    space: str | None = None
    contrast: str | None = None
