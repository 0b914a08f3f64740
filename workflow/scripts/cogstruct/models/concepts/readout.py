"""The weights that take loadings to classes, and that weigh one classifier against another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from cogstruct.models.calibration import soft_targets
from cogstruct.models.classes import balance, class_means

SHRINKAGE = 0.05
BIAS_PENALTY = 5.0


def class_weights(loadings: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Linear discriminant analysis: classes × topics, then a column of intercepts."""
    means = class_means(loadings, codes, np.arange(n_classes))
    residuals = loadings - means[codes]
    within = residuals.T * balance(codes) @ residuals / len(codes)
    diagonal = SHRINKAGE * within.diagonal() + 1e-3 * loadings.var(axis=0).mean() + 1e-30
    weights = np.linalg.solve(within + np.diag(diagonal), means.T).T
    return np.c_[weights, -np.vecdot(weights, means) / 2]


class Blend(NamedTuple):
    weights: np.ndarray  # of each set of logits
    biases: np.ndarray  # of each class
    loss: float


def blend(logits: Sequence[np.ndarray], codes: np.ndarray) -> Blend:
    """The calibrated sum of several sets of held-out logits, with every class counting equally."""
    parts = np.array([part - part.mean(axis=1, keepdims=True) for part in logits], float)
    scales = parts.std(axis=(1, 2))
    scales[scales < 1e-12] = np.inf
    parts /= scales[:, None, None]
    n_parts, n_classes = len(parts), parts.shape[2]
    targets = soft_targets(np.eye(n_classes)[codes])
    counted = targets.sum(axis=1)
    # Classes × maps, since NumPy is slow along short rows.
    flat_parts, wanted = parts.mT.reshape(n_parts, -1), targets.T.copy()

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = flat[:n_parts], flat[n_parts:]
        scores = (weights @ flat_parts).reshape(wanted.shape) + biases[:, None]
        scores -= scores.max(axis=0)
        totals = (odds := np.exp(scores)).sum(axis=0)
        slopes = odds * (counted / totals) - wanted
        value = (
            BIAS_PENALTY * biases @ biases / 2 + counted @ np.log(totals) - np.vdot(wanted, scores)
        )
        gradient = [flat_parts @ slopes.ravel(), slopes.sum(axis=1) + BIAS_PENALTY * biases]
        return value / len(codes), np.concatenate(gradient) / len(codes)

    start = np.r_[np.ones(n_parts) / n_parts, np.zeros(n_classes)]
    bounds = Bounds(np.r_[np.zeros(n_parts), np.full(n_classes, -np.inf)])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return Blend(best.x[:n_parts] / scales, best.x[n_parts:], best.fun)
