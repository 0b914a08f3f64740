"""The softmax temperature that turns class scores into probabilities."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from cogstruct.models.classes import balance


def fit_temperature(scores: np.ndarray, members: np.ndarray) -> tuple[float, float]:
    """The best temperature and its log loss per map, with every class counting equally.

    Both arrays are validation maps × classes.
    """
    unit = scores.std(axis=1).mean() or 1.0
    # Soft targets, as Platt's, keep the temperature above 0 when no map is missed.
    doubt = 1 / (len(scores) + 2)
    targets = (1 - doubt) * members + doubt / members.shape[1]
    targets *= balance(members.argmax(axis=1))[:, None]

    def loss(log_spread: float) -> float:
        return -(targets * log_softmax(scores / (unit * np.exp(log_spread)), axis=1)).sum()

    best = minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 0.01})
    return float(unit * np.exp(best.x)), float(best.fun / len(scores))
