"""The ontology as known topic assignments."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from cogstruct.models.scaling import correlations, unit

MIN_MATCH = 0.8  # correlation over classes between a free topic's loadings and a concept
MIN_FIT = 0.9  # cosine between a concept and the nearest loadings that the topics' span allows


def merged(ontology: pd.DataFrame) -> pd.DataFrame:
    """Concepts that the same classes have are one column, named for them all."""
    names: dict[tuple[int, ...], list[str]] = {}
    for name, column in ontology.items():
        if column.any():
            names.setdefault(tuple(column), []).append(str(name))
    return pd.DataFrame({" / ".join(same): column for column, same in names.items()})


def tie(usage: np.ndarray, concepts: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """A basis in which the class loadings ``usage`` follow concepts, and a name or "" per topic.

    Where the classes tell all concepts apart and there are topics enough, each gets one. Otherwise
    many subsets of the concepts fit alike: the topics stay, and those that follow one are named.
    """
    has = concepts.to_numpy(float)
    wanted = np.linalg.lstsq(usage, has)[0]
    fits = np.vecdot(unit((usage @ wanted).T), unit(has.T))
    matches = correlations(usage.T, has.T)
    basis, names = np.eye(usage.shape[1]), [""] * usage.shape[1]
    identified = np.linalg.matrix_rank(has) == has.shape[1] <= len(basis)
    pairs = zip(*linear_sum_assignment(matches, maximize=True), strict=True)
    for topic, concept in sorted(pairs, key=lambda pair: -matches[pair]):
        trial = basis.copy()
        trial[:, topic] = wanted[:, concept]
        if identified and fits[concept] >= MIN_FIT and np.linalg.cond(unit(trial.T)) < 1e3:
            basis, names[topic] = trial, concepts.columns[concept]
        elif not identified and matches[topic, concept] >= MIN_MATCH:
            names[topic] = concepts.columns[concept]
    return basis, names
