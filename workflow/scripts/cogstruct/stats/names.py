"""The literature's suggestions for a run's maps, and its terms for an ontology's concepts."""

from collections.abc import Iterable, Sequence

import pandas as pd

from cogstruct.audit.reading import Row
from cogstruct.literature.atlas import shipped
from cogstruct.literature.naming import leading_concepts, positive_share
from cogstruct.literature.space import Overlap
from cogstruct.stats.map_set import MapSet

TOP = 10
COLUMNS = ["model", "volume", "rank", "concept", "score", "kind", "name", "flags", "positive_share"]


def name_table(map_sets: Sequence[MapSet]) -> pd.DataFrame:
    """Of topics and patterns. Weights also cancel noise, and so mean nothing by their looks.

    Lesions get no names, since the literature is of activations.
    """
    parts = [pd.DataFrame(columns=COLUMNS)]
    for found in (found for found in map_sets if found.space.in_mni and not found.space.is_sparse):
        kind = "topics" if "topics" in found.maps else "patterns"
        maps = Overlap(shipped(), found.space).to_atlas(found.maps[kind])
        rows = [Row(name, values, []) for name, values in zip(found.names, maps, strict=True)]
        for volume, names in enumerate(leading_concepts(rows, TOP)):
            entry = {"model": found.model, "kind": kind, "volume": volume}
            entry["positive_share"] = positive_share(maps[volume])
            parts.append(names.assign(**entry, name=rows[volume].image)[COLUMNS])
    return pd.concat(parts[1:] or parts)


def match_table(concepts: Iterable[str]) -> pd.DataFrame:
    rows = [(concept, " + ".join(shipped().terms_in(concept))) for concept in concepts]
    return pd.DataFrame(rows, columns=["concept", "terms"])
