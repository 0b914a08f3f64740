"""What a fit has to show."""

import numpy as np

from cogstruct.models.bsl.predictor import GaussianPosterior
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.training import Fit


def maps_of(fit: Fit, values: np.ndarray) -> dict[str, np.ndarray]:
    """Its own maps and, beside any weights, their patterns in the training ``values``."""
    if (weights := fit.maps.get("weights")) is None:
        return fit.maps
    is_linear = isinstance(
        fit.predictor, Linear | GaussianPosterior
    )  # which may scale each map first
    responses = fit.predictor.scores(values) if is_linear else values @ weights.T
    if fit.predictor.classes is not None:  # only differences between classes decide
        responses = responses - responses.mean(axis=1, keepdims=True, dtype=float)
    return {"weights": weights, "patterns": activation_patterns(values, responses)} | fit.maps


def activation_patterns(values: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Haufe et al. (2014), Σx W Σs⁺: how each voxel follows one output when the others are held.

    The outputs of a classifier are correlated, so each one's plain covariance would show them all.
    """
    responses = responses.reshape(len(values), -1).astype(float)
    responses = responses - responses.mean(axis=0)
    # One scale for all outputs leaves the patterns in the units of the maps.
    responses /= np.sqrt(np.mean(responses**2)) or 1.0
    return np.linalg.pinv(responses, rtol=1e-4) @ (values - values.mean(axis=0))
