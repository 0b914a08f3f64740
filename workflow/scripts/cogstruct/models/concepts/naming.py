"""The ontology as known topic assignments."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import normalize

MIN_MATCH = 0.7  # correlation over classes between a free topic's loadings and a concept
MIN_FIT = 0.9  # cosine between a concept and the nearest loadings that the topics' span allows


def merged(ontology: pd.DataFrame) -> pd.DataFrame:
    """Concepts that the same classes have are one column, named for them all."""
    names: dict[tuple[int, ...], list[str]] = {}
    for name, column in ontology.items():
        if column.any():
            names.setdefault(tuple(column), []).append(str(name))
    return pd.DataFrame({" / ".join(same): column for column, same in names.items()})


def concept_contrasts(concepts: pd.DataFrame) -> np.ndarray:
    """Concepts × classes: the classes that have a concept, less those that lack it."""
    has = concepts.to_numpy(float).T
    return normalize(has, "l1") - normalize(1 - has, "l1")


def tie(
    usage: np.ndarray, basis: np.ndarray, concepts: pd.DataFrame
) -> tuple[np.ndarray, list[str]]:
    """``basis`` with columns replaced so that they load as concepts say, and a name or "" for each.

    Where the classes tell all concepts apart and there are topics enough, each gets one. Otherwise
    many subsets of the concepts fit alike, and only those that the data found unaided are named.
    """
    has = concepts.to_numpy(float)
    wanted = np.linalg.lstsq(usage, has)[0]
    fits = np.vecdot(normalize((usage @ wanted).T), normalize(has.T))
    loadings = usage @ basis
    matches = (
        normalize((loadings - loadings.mean(axis=0)).T) @ normalize((has - has.mean(axis=0)).T).T
    )
    identified = np.linalg.matrix_rank(has) == has.shape[1] <= len(basis)
    basis, names = basis.copy(), [""] * len(basis)
    pairs = zip(*linear_sum_assignment(matches, maximize=True), strict=True)
    for topic, concept in sorted(pairs, key=lambda pair: -matches[pair]):
        if fits[concept] < MIN_FIT or not (identified or matches[topic, concept] >= MIN_MATCH):
            continue
        trial = basis.copy()
        trial[:, topic] = (
            wanted[:, concept]
            * np.linalg.norm(basis[:, topic])
            / np.linalg.norm(wanted[:, concept])
        )
        if np.linalg.cond(normalize(usage @ trial, axis=0)) < 1e3:
            basis, names[topic] = trial, concepts.columns[concept]
    return basis, names
