"""The softmax temperature that turns class scores into probabilities."""

import numpy as np
import scipy
from scipy.special import log_softmax

from cogstruct.models.classes import balance


def fit_temperature(scores: np.ndarray, members: np.ndarray) -> tuple[float, float]:
    """The best temperature and its log loss per map, with every class counting equally.

    Both arrays are validation maps × classes.
    """
    unit = scores.std(axis=1).mean() or 1.0
    targets = soft_targets(members)

    def loss(log_spread: float) -> float:
        return -(targets * log_softmax(scores / (unit * np.exp(log_spread)), axis=1)).sum()

    best = scipy.optimize.minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 0.01})
    return float(unit * np.exp(best.x)), float(best.fun / len(scores))


def soft_targets(members: np.ndarray) -> np.ndarray:
    """As Platt's, they keep confidence finite when no map is missed. Classes count equally."""
    doubt = 1 / (len(members) + 2)
    targets = (1 - doubt) * members + doubt / members.shape[1]
    return targets * balance(members.argmax(axis=1))[:, None]
