"""Which maps come from one person, for callers who do not say."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import median_abs_deviation

from cogstruct.models.scaling import unit

OUTLIER = 5  # in SDs of the partial correlations between maps
MAX_MAPS = 4000  # the work is cubic, and among so many maps one person's matter little


def kindred_maps(values: np.ndarray) -> np.ndarray:
    """A group for each map. Two share one if they are alike in a way that no others explain."""
    if not 8 <= len(values) <= MAX_MAPS:
        return np.arange(len(values))
    rows = unit(values - values.mean(axis=0))
    # Adding 1 keeps the centring from linking all maps.
    precision = np.linalg.inv(rows @ rows.T + 0.1 * np.eye(len(rows)) + 1)
    sd = np.sqrt(precision.diagonal())
    partial = -precision / np.outer(sd, sd)
    linked = partial > np.median(partial) + OUTLIER * median_abs_deviation(
        partial, None, scale="normal"
    )
    groups = connected_components(linked)[1]
    # A few links are chance, and a chain through many maps is no person.
    sizes = np.bincount(groups)
    are_people = sizes[groups].mean() > 1.25 and sizes.max() <= len(values) / 5
    return groups if are_people else np.arange(len(values))
