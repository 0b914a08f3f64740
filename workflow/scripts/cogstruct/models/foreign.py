"""Any scikit-learn estimator as a model. It can predict, but only pickle could save it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils.metadata_routing import get_routing_for_object

from cogstruct.models.predictor import Predictor, as_scores
from cogstruct.models.registry import LABEL, MODELS, TARGET
from cogstruct.models.training import Fit, Training


@dataclass(frozen=True)
class Foreign(Predictor):
    estimator: Any
    classes: np.ndarray | None

    def scores(self, values: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return as_scores(self.estimator.predict_proba(values))
        if not hasattr(self.estimator, "decision_function"):
            return 1.0 * (self.estimator.predict(values)[:, None] == self.classes)
        scores = self.estimator.decision_function(values)
        return np.c_[-scores, scores] / 2 if scores.ndim == 1 else scores

    def estimate(self, values: np.ndarray) -> tuple[np.ndarray, None]:
        return np.ravel(self.estimator.predict(values)), None


def outcomes_of(model: Any) -> tuple[str, ...]:
    """Of a model's name or an estimator; none for anything else."""
    if isinstance(model, BaseEstimator):
        return LABEL * is_classifier(model) + TARGET * is_regressor(model)
    return MODELS[model].outcomes if isinstance(model, str) and model in MODELS else ()


def is_calibrated(estimator: Any) -> bool:
    is_own_regressor = hasattr(estimator, "fit_to") and is_regressor(estimator)
    return is_own_regressor or hasattr(estimator, "predict_proba")


def fit_estimator(estimator: Any, training: Training) -> Fit:
    """cogstruct's own estimators know how to use a ``Training``, and give a fit that is saved."""
    estimator = clone(estimator)
    for key, value in estimator.get_params().items():  # also of the estimators within it
        if key.endswith("random_state") and value is None:
            estimator.set_params(**{key: training.seed})
        elif key.endswith("decision_function_shape"):
            estimator.set_params(**{key: "ovr"})
    if hasattr(estimator, "fit_to"):
        return estimator.fit_to(training)
    wanted = set()
    # Some estimators cannot say what they take.
    with config_context(enable_metadata_routing=True), suppress(NotImplementedError):
        wanted = get_routing_for_object(estimator).consumes("fit", ["groups"])
    with config_context(enable_metadata_routing=bool(wanted)):
        estimator.fit(training.values, training.outcome, **dict.fromkeys(wanted, training.groups))
    weights = np.atleast_2d(getattr(estimator, "coef_", []))
    if hasattr(estimator, "decision_function_shape") and len(weights) > 1:
        weights = np.empty((0, 0))  # they are of pairs of classes
    if training.classes is not None and len(weights) == 1:
        weights = np.vstack([-weights, weights]) / 2
    maps = {"weights": weights} if weights.shape[1] == training.values.shape[1] else {}
    return Fit(Foreign(estimator, training.classes), maps, {})
