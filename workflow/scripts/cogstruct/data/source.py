"""Where a study's input lies, and what can be told of it without opening an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cogstruct.data.listing import Listing
from cogstruct.errors import InputError


@dataclass(frozen=True)
class Source:
    """The config keys that describe the input. With `folds=None`, outcomes are not checked."""

    maps: str | None = None
    features: str | None = None
    columns: Sequence[str] | None = None
    label: str | None = None
    target: str | None = None
    subject: str | None = None
    ontology: str | None = None
    mask: str | None = None
    zeros: str = "auto"
    folds: int | None = 5
    # Which maps to take from a BIDS folder that holds several kinds.
    stat: str | None = None
    space: str | None = None
    contrast: str | None = None


@dataclass(frozen=True)
class Survey:
    outcome: str  # "label" or "target"
    column: str
    files: list[str]
    n_maps: int
    n_outputs: int  # classes, or 1 for a target


def survey(source: Source) -> Survey:
    """What is predicted, and from which files. Faults in single rows are left to the audit."""
    listing = list_maps(source)
    if not listing.entries:
        raise InputError(*listing.problems)
    n_outputs = (
        len({entry.outcome for entry in listing.entries}) if listing.outcome == "label" else 1
    )
    return Survey(listing.outcome, listing.column, listing.files(), len(listing.entries), n_outputs)


def list_maps(source: Source) -> Listing:
    """Raises only where the outcome cannot be told; other faults gather in `.problems`."""
    from cogstruct.data.bids import list_folder
    from cogstruct.data.maps_table import list_table

    if source.maps and source.features:
        raise InputError("Both maps and features are set. Give one of them.")
    if source.label and source.target:
        raise InputError("Both label and target are set. One run predicts one column: give one.")
    if not (origin := source.maps or source.features):
        raise InputError("There is no input. Give maps=TABLE, maps=FOLDER or features=TABLE.")
    path = Path(origin).expanduser()
    listing = (list_folder if source.maps and path.is_dir() else list_table)(path, source)
    if not listing.entries and not listing.problems:
        raise InputError(f"{listing.origin}: no map is left. {' '.join(listing.notes)}")
    return listing
