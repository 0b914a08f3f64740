"""From images to answers: the Decoder, its flags and its files."""

from typing import Any

import cogstruct


def __getattr__(name: str) -> Any:
    """``Decoder`` is imported on first use, since a saved model needs no scikit-learn."""
    if name != "Decoder":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return cogstruct.Decoder
