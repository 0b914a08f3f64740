"""Where a study's input lies, and what can be told of it without opening an image."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """The config keys that describe the input."""

    maps: str | None = None
    features: str | None = None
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


@dataclass(frozen=True)
class Survey:
    outcome: str  # "label" or "target"
    column: str
    files: list[str]
    n_maps: int


def survey(source: Source) -> Survey:
    """What is predicted, and from which files. Faults in single rows are left to the audit."""
    from cogstruct.data.listing import list_maps

    listing = list_maps(source)
    return Survey(listing.outcome, listing.column, listing.files(), len(listing.entries))
