"""How sure a model may be, from its answers for maps that it was not fitted to."""

import numpy as np
import scipy
from scipy.special import log_softmax, stdtrit

from cogstruct.models.classes import balance, standard_error

Z_95 = 1.959964
LUCK = 2.0  # about the squared z that the best of several settings reaches in noise; one gets 1
LEAST_TRUST = 0.05


def fit_temperature(
    scores: np.ndarray, members: np.ndarray, groups: np.ndarray, luck: float = LUCK
) -> float:
    """The one with the least log loss, raised by as much as luck could have lowered it.

    The first two are validation maps × classes. Every class counts equally.
    """
    unit = scores.std(axis=1).mean() or 1.0
    targets = soft_targets(members)

    def loss(log_spread: float) -> float:
        return -(targets * log_softmax(scores / (unit * np.exp(log_spread)), axis=1)).sum()

    best = scipy.optimize.minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 0.01})
    return float(unit * np.exp(best.x)) / trust_in(scores, members, groups, luck)


def trust_in(
    scores: np.ndarray, members: np.ndarray, groups: np.ndarray, luck: float = LUCK
) -> float:
    """James and Stein's factor, from the true class's lead in independent ``groups`` of maps."""
    leads = (scores - scores.mean(axis=1, keepdims=True))[members] * balance(members.argmax(axis=1))
    z = leads.mean() / (standard_error(leads, groups) or 1e-30)
    return max(1 - luck / z**2, LEAST_TRUST) if z > 1 else LEAST_TRUST


def error_sd(errors: np.ndarray, groups: np.ndarray) -> float:
    """Widened for its own error, so that ±1.96 of it spans as much as Student's interval would."""
    squares = np.square(errors, dtype=float)
    dof = 2 * (squares.mean() / (standard_error(squares, groups) or 1e-30)) ** 2
    return float(np.sqrt(squares.mean()) * stdtrit(np.clip(dof, 4, len(errors) + 4), 0.975) / Z_95)


def soft_targets(members: np.ndarray) -> np.ndarray:
    """As Platt's, they keep confidence finite when no map is missed. Classes count equally."""
    doubt = 1 / (len(members) + 2)
    targets = (1 - doubt) * members + doubt / members.shape[1]
    return targets * balance(members.argmax(axis=1))[:, None]
