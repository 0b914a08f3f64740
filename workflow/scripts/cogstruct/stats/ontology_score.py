"""The paper's Table II: how well topics match an ontology's concepts, and what that is worth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from cogstruct.models.scaling import unit


def ontology_score(means: np.ndarray, ontology: np.ndarray) -> float:
    """Both are classes × concepts. The mean of (1 + cosine) / 2 over a Hungarian matching."""
    cosines = unit(means.T) @ unit(2.0 * ontology.T - 1).T
    return float((1 + cosines[linear_sum_assignment(cosines, maximize=True)]).mean() / 2)


def ontology_table(
    models: Mapping[str, np.ndarray], ontology: np.ndarray, permutations: int, seed: int
) -> pd.DataFrame:
    """Models beside references that use no brain data; each also against shuffled classes."""
    n_classes, n_concepts = ontology.shape
    references = {
        "uniform topics": np.ones(ontology.shape),
        # Enough copies of each class's indicator that every concept can take one of its classes.
        "class indicators": np.tile(np.eye(n_classes), n_concepts),
        "true ontology": ontology.astype(float),
    }
    rng = np.random.default_rng(seed)
    shuffles = [rng.permutation(ontology) for _ in range(permutations)]
    rows = []
    for name, means in {**models, **references}.items():
        score = ontology_score(means, ontology)
        null = np.array([ontology_score(means, shuffled) for shuffled in shuffles])
        p_value = (1 + (null >= score - 1e-12).sum()) / (1 + permutations)
        rows.append((name, int(name in references), n_concepts, score, null.mean(), p_value))
    columns = ["model", "reference", "n_topics", "score", "shuffled", "p_value"]
    return pd.DataFrame(rows, columns=columns)
