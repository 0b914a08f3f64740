"""Whether a map comes back when the model is fitted to other people."""

import numpy as np
from scipy.optimize import linear_sum_assignment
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

    The mean topic is taken out first, or topics that all resemble the average map would pass.
    """

    def distinctive(maps: np.ndarray) -> np.ndarray:
        return maps - maps.mean(axis=0) if len(maps) > 1 else maps

    def counterparts(half: np.ndarray) -> np.ndarray:
        similarity = correlations(distinctive(topics), distinctive(half))
        # Squared, or a topic with no counterpart would take another's to lessen its own misfit.
        rows, columns = linear_sum_assignment(similarity.clip(0) ** 2, maximize=True)
        matched = np.zeros_like(topics)
        matched[rows] = distinctive(half)[columns]
        return matched

    return map_reliability(counterparts(first_half), counterparts(second_half))


def activation_patterns(values: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Haufe et al. (2014): how each voxel covaries with a decoder's standardised output."""
    responses = responses.reshape(len(values), -1)
    responses = normalize(responses - responses.mean(axis=0), axis=0)
    return responses.T @ (values - values.mean(axis=0)) / np.sqrt(len(values))
