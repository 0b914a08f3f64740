"""What a fitted model says of maps, and how sure it may be."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import log_softmax

from cogstruct.folds import balance, is_label
from cogstruct.linear.temperature import fit_temperature

# ``predicted``, and either ``scores`` (maps × classes) or, where the model has its own, ``sd``.
Response = dict[str, np.ndarray]
Z_95 = 1.959964


def respond(
    model: Any, values: np.ndarray, classes: np.ndarray | None, calibrated: bool
) -> Response:
    """``classes`` is None for regression."""
    if classes is None:
        if calibrated:
            return dict(
                zip(("predicted", "sd"), model.predict(values, return_std=True), strict=True)
            )
        return {"predicted": model.predict(values)}
    if calibrated:
        own = np.log(np.maximum(model.predict_proba(values), 1e-30))
    else:
        own = model.decision_function(values).astype(float)
    # A small inner fold may lack a class, which then ranks last.
    scores = np.repeat(own.min(axis=1, keepdims=True) - 1e-6, len(classes), axis=1)
    scores[:, np.searchsorted(classes, model.classes_)] = own
    return {"predicted": classes[scores.argmax(axis=1)], "scores": scores}


def classes_of(outcome: np.ndarray) -> np.ndarray | None:
    return np.unique(outcome) if is_label(outcome) else None


def join(responses: Sequence[Response]) -> Response:
    return {key: np.concatenate([part[key] for part in responses]) for key in responses[0]}


def merits(response: Response, truth: np.ndarray, variance: float) -> np.ndarray:
    """Per map, the term whose mean is balanced accuracy, or R² against ``variance``."""
    if is_label(truth):
        hits, codes = response["predicted"] == truth, np.unique_inverse(truth).inverse_indices
        recalls = np.bincount(codes, hits) / np.bincount(codes)
        # Only departures from a class's recall are weighted, so that the weights add no variance.
        return recalls.mean() + balance(truth) * (hits - recalls[codes])
    return 1 - (response["predicted"] - truth) ** 2 / variance


def fit_spread(response: Response, truth: np.ndarray, classes: np.ndarray | None) -> float:
    """From validation maps: the softmax temperature that fits best, or the error's SD."""
    if classes is None:
        return float(np.sqrt(np.mean((response["predicted"] - truth) ** 2))) or 1e-12
    return fit_temperature(response["scores"], truth[:, None] == classes)[0]


def with_uncertainty(response: Response, spread: float | None) -> Response:
    """Adds ``probabilities`` or ``sd``. ``spread`` is None for a model that has its own."""
    predicted = response["predicted"]
    if "scores" in response:
        probabilities = np.exp(log_softmax(response["scores"] / (spread or 1.0), axis=1))
        return {"predicted": predicted, "probabilities": probabilities}
    return {"predicted": predicted, "sd": response.get("sd", np.full(len(predicted), spread))}
