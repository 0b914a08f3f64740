"""Whether a map comes back when the model is fitted to other people."""

import numpy as np
from sklearn.preprocessing import normalize

RELIABLE = 0.5


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = (normalize(maps - maps.mean(axis=1, keepdims=True)) for maps in (first, second))
    return first @ second.T


def map_reliability(first_half: np.ndarray, second_half: np.ndarray) -> np.ndarray:
    return np.diag(correlations(first_half, second_half)).copy()


def topic_reliability(
    topics: np.ndarray, first_half: np.ndarray, second_half: np.ndarray
) -> np.ndarray:
    """The correlation between each topic's counterparts in the two halves.

    It is the lower of two. With the mean topic left in, topics that all resemble the average map
    would pass. With it taken out, one of a few topics would borrow from the others.
    """
    first, second = (_counterparts(topics, half) for half in (first_half, second_half))
    return np.minimum(
        map_reliability(first, second), map_reliability(_distinctive(first), _distinctive(second))
    )


def _distinctive(topics: np.ndarray) -> np.ndarray:
    return topics - topics.mean(axis=0) if len(topics) > 1 else topics


def _counterparts(topics: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Best pair first: for the best sum, a topic with no counterpart would take another's."""
    similarity = correlations(_distinctive(topics), _distinctive(half))
    matched = np.zeros_like(topics)
    for _ in range(min(similarity.shape)):
        row, column = np.unravel_index(similarity.argmax(), similarity.shape)
        matched[row] = half[column]
        similarity[row] = similarity[:, column] = -np.inf
    return matched


def activation_patterns(values: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Haufe et al. (2014), Σx W Σs⁺: how each voxel follows one output when the others are held.

    The outputs of a classifier are correlated, so each one's plain covariance would show them all.
    """
    responses = responses.reshape(len(values), -1).astype(float)
    responses = responses - responses.mean(axis=0)
    # One scale for all outputs leaves the patterns in the units of the maps.
    responses /= np.sqrt(np.mean(responses**2)) or 1.0
    return np.linalg.pinv(responses, rtol=1e-4) @ (values - values.mean(axis=0))
