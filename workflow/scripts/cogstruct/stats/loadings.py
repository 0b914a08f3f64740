"""Which maps, classes and concepts load on each topic."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogstruct.models.classes import class_means
from cogstruct.stats.map_set import MapSet


def proportion_table(refits: Sequence[MapSet], maps: pd.DataFrame) -> pd.DataFrame:
    """A row per model and map: its place in the t-SNE plot, and its topic proportions."""
    parts = []
    for refit in refits:
        topics = pd.DataFrame(refit.proportions).rename(columns=lambda k: f"topic_{k + 1}")
        place = pd.DataFrame(refit.embedding, columns=["tsne_1", "tsne_2"])
        parts.append(
            pd.concat([maps[["image", "label"]].assign(model=refit.model), place, topics], axis=1)
        )
    return pd.concat(parts)


def map_loading_table(refits: Sequence[MapSet], maps: pd.DataFrame) -> pd.DataFrame:
    """A row per model, map and topic."""
    parts = []
    for refit in refits:
        assert refit.loadings is not None
        rows = maps[["image", "subject", "label"]].merge(
            pd.DataFrame({"topic": refit.names}), how="cross"
        )
        parts.append(rows.assign(model=refit.model, loading=refit.loadings.ravel()))
    return pd.concat(parts)[["model", "image", "subject", "label", "topic", "loading"]]


def loading_table(
    refits: Sequence[MapSet], labels: np.ndarray, ontology: pd.DataFrame | None
) -> pd.DataFrame:
    """A class loads by its maps' mean; a concept, by its classes' less the others'."""
    parts = []
    for refit in refits:
        assert refit.loadings is not None
        classes = pd.DataFrame(class_means(refit.loadings, labels), np.unique(labels))
        loadings = {"class": classes}
        if ontology is not None:
            has = ontology.loc[classes.index, ontology.nunique() > 1].T
            contrast = has.div(has.sum(axis=1), axis=0) - (1 - has).div(
                (1 - has).sum(axis=1), axis=0
            )
            loadings["concept"] = contrast @ classes
        for kind, table in loadings.items():
            long = (
                table.rename_axis(index="name", columns="volume")
                .stack()
                .reset_index(name="loading")
            )
            parts.append(long.assign(model=refit.model, kind=kind))
    return pd.concat(parts)[["model", "volume", "kind", "name", "loading"]]
