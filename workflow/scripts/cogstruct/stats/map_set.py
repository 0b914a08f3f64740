"""One model's maps, with what there is to say of each."""

from dataclasses import field

import numpy as np

from cogstruct.archive import record
from cogstruct.models.training import Cluster
from cogstruct.spaces import kinds  # noqa: F401 (a saved set may hold any)
from cogstruct.spaces.space import Space


@record("map set")
class MapSet:
    model: str
    space: Space
    names: list[str]  # of the topics, classes or target
    maps: dict[str, np.ndarray]  # by kind, as names × columns
    reliability: dict[str, np.ndarray] = field(default_factory=dict)  # by kind, for each name
    clusters: list[Cluster] = field(default_factory=list)
    proportions: np.ndarray | None = None  # the study's maps × topics
    loadings: np.ndarray | None = None  # likewise
    embedding: np.ndarray | None = None  # the study's maps × 2
    # By kind, as names × the study's maps: how much of each goes into a map that is their sum.
    mixtures: dict[str, np.ndarray] = field(default_factory=dict)
    strengths: dict[str, float] = field(default_factory=dict)  # with which such sums are denoised
