"""BSL beside L1, L2 and elastic net, on the three-class simulation of Park et al."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegressionCV

from cogstruct.models.bsl.classification import BSLClassifier
from cogstruct.models.bsl.simulations import IMAGE, class_weights, labelled_images

L1_RATIOS = {"L1": 1.0, "L2": 0.0, "Elastic net": 0.5}
TEST_IMAGES = 2000


def compare_methods(
    n: int, repeats: int, seed: int, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Each method's scores in each repeat, and its weights in the first."""
    truth = class_weights()
    scores, weights = [], {"True": truth}
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, n, repeat])
        training, test = (labelled_images(truth, size, rng) for size in (n, TEST_IMAGES))
        for method, model in _models(seed).items():
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(*training)
            weights.setdefault(method, model.coef_)
            scores.append(
                {
                    "n": n,
                    "repeat": repeat + 1,
                    "method": method,
                    "accuracy": float(np.mean(model.predict(test.values) == test.outcome)),
                    "correlation": _correlation(truth, model.coef_),
                }
            )
        progress(repeat + 1, repeats)
    images = {method: maps.reshape(-1, *IMAGE) for method, maps in weights.items()}
    return {"n": n, "scores": scores, "weights": images}


def _models(seed: int) -> dict[str, Any]:
    grid = np.logspace(-2, 1, 7)
    is_renamed = "alphas" in LogisticRegressionCV().get_params()  # from scikit-learn 1.10
    path = {"alphas": 1 / grid} if is_renamed else {"Cs": grid, "use_legacy_attributes": False}
    return {"BSL": BSLClassifier(np.ones(IMAGE, bool), random_state=seed)} | {
        name: LogisticRegressionCV(
            **path,
            l1_ratios=[ratio],
            cv=3,
            scoring="neg_log_loss",
            solver="saga" if ratio else "lbfgs",
            tol=1e-2 if ratio else 1e-4,
            random_state=seed,
        )
        for name, ratio in L1_RATIOS.items()
    }


def _correlation(truth: np.ndarray, weights: np.ndarray) -> float:
    """Of the differences between classes, which are all that labels can show."""
    first, second = ((maps - maps.mean(axis=0)).ravel() for maps in (truth, weights))
    return float(np.corrcoef(first, second)[0, 1]) if second.any() else 0.0
