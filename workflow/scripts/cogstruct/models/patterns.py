"""What a fit has to show."""

import numpy as np

from cogstruct.models.bsl.predictor import GaussianPosterior
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Fit

SHRINKAGE = 0.3  # of a map's mean square. With none, a sum would chase what no map holds.


def maps_of(fit: Fit, values: np.ndarray) -> dict[str, np.ndarray]:
    """Its own maps and, beside any weights, their patterns in the training ``values``."""
    if (weights := fit.maps.get("weights")) is None:
        return fit.maps
    patterns = activation_patterns(values, _responses(fit, values))
    return {"weights": weights, "patterns": patterns} | fit.maps


def mixtures_of(fit: Fit, values: np.ndarray) -> dict[str, np.ndarray]:
    """Its topics or patterns as weighted sums of the training maps: a weight for each of those.

    A pattern is such a sum. For a topic, this is the sum that comes nearest to it.
    """
    if "weights" in fit.maps:
        return {"patterns": _haufe(_responses(fit, values))}
    from sklearn.linear_model import ridge_regression  # slow to import, and of no use to decoding

    values = values.astype(float)
    penalty = SHRINKAGE * np.vecdot(values, values).mean()
    return {"topics": np.atleast_2d(ridge_regression(values.T, fit.maps["topics"].T, penalty))}


def activation_patterns(values: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Haufe et al. (2014), Σx W Σs⁺: how each voxel follows one output when the others are held.

    The outputs of a classifier are correlated, so each one's plain covariance would show them all.
    """
    return _haufe(responses) @ (values - values.mean(axis=0))


def _haufe(responses: np.ndarray) -> np.ndarray:
    responses = responses.reshape(len(responses), -1).astype(float)
    responses = responses - responses.mean(axis=0)
    # One scale for all outputs leaves the patterns in the units of the maps.
    responses /= np.sqrt(np.mean(responses**2)) or 1.0
    return np.linalg.pinv(responses, rtol=1e-4)


def _responses(fit: Fit, values: np.ndarray) -> np.ndarray:
    is_linear = isinstance(fit.predictor, Linear | GaussianPosterior)  # it may scale each map first
    responses = fit.predictor.scores(values) if is_linear else values @ fit.maps["weights"].T
    if fit.predictor.classes is None:
        return responses
    return responses - responses.mean(axis=1, keepdims=True, dtype=float)  # only differences decide
