"""Fitting the weights that take loadings to classes and concepts."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from cogstruct.models.classes import balance, class_means

SHRINKAGE = 0.05
CONCEPT_PENALTY = 1.0


def class_weights(loadings: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Linear discriminant analysis: classes × topics, then a column of intercepts."""
    means = class_means(loadings, codes, np.arange(n_classes))
    residuals = loadings - means[codes]
    within = residuals.T * balance(codes) @ residuals / len(codes)
    # The floor keeps a topic that a class never lacks, or never has, from deciding alone.
    diagonal = SHRINKAGE * within.diagonal() + 1e-3 * loadings.var(axis=0).mean() + 1e-30
    weights = np.linalg.solve(within + np.diag(diagonal), means.T).T
    return np.c_[weights, -np.vecdot(weights, means) / 2]


def concept_weights(loadings: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A logistic regression per concept: concepts × topics, then a column of intercepts.

    Weights are non-negative. Otherwise a topic would count against each concept that it never met
    in training, and a new combination of concepts could not be read.
    """
    centre, scale = loadings.mean(axis=0), np.sqrt(loadings.var(axis=0).mean()) + 1e-30
    design = np.c_[(loadings - centre) / scale, np.ones(len(loadings))]
    shape = (present.shape[1], design.shape[1])
    is_weight = np.arange(shape[1]) < shape[1] - 1

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(shape)
        logits, pull = design @ weights.T, weights * np.where(is_weight, CONCEPT_PENALTY, 0.01)
        value = np.sum(np.logaddexp(0, logits) - present * logits) + np.vdot(pull, weights) / 2
        return value, ((expit(logits) - present).T @ design + pull).ravel()

    weights = np.zeros(shape)
    if weights.size:
        bounds = Bounds(np.tile(np.where(is_weight, 0, -np.inf), shape[0]))
        weights = minimize(
            loss, weights.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6
        ).x.reshape(shape)
    return np.c_[weights[:, :-1] / scale, weights[:, -1] - weights[:, :-1] @ centre / scale]
