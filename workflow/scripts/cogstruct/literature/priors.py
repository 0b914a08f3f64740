"""What the literature expects of an ontology's concepts."""

from collections.abc import Iterable

import numpy as np

from cogstruct.literature.atlas import shipped
from cogstruct.literature.likeness import Likeness
from cogstruct.literature.space import Overlap
from cogstruct.spaces.space import Space


def concept_priors(concepts: Iterable[str], space: Space) -> np.ndarray:
    """Concepts × columns: a filter for each, or zeros if the literature lacks all its words."""
    atlas = shipped()
    overlap = Overlap(atlas, space)
    likeness = Likeness(atlas, overlap.covered)
    loadings = np.array([atlas.phrase_loadings(str(concept)) for concept in concepts])
    return overlap.on_columns(likeness.directions(loadings) @ likeness.from_maps)
