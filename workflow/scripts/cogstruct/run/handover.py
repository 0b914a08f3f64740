"""The ontology, as one step hands it to the next."""

from typing import Any

import pandas as pd

from cogstruct import archive


def save_ontology(path: str, ontology: pd.DataFrame) -> None:
    archive.save(path, ontology.to_dict("split"))


def load_ontology(path: str) -> pd.DataFrame:
    return pd.DataFrame(**archive.load(path))


def with_ontology(settings: dict[str, Any], path: str | None) -> dict[str, Any]:
    """A model that is trained on the ontology finds it among its options."""
    if not path:
        return settings
    return settings | {"options": settings["options"] | {"ontology": load_ontology(path)}}
