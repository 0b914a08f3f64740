"""What the five topic models share: restarts and diagnostics."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from cogstruct.errors import InputError
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.scaling import shares
from cogstruct.models.topics.predictor import GaussianTopics, TopicClassifier, Words, WordTopics
from cogstruct.models.training import Fit, Training


class Supervisor(Protocol):
    """The classifier inside a supervised model, as its EM sees it."""

    weights: np.ndarray  # classes × topics
    tilt: np.ndarray  # maps × topics: the gradient of its term in the mean assignments

    def update(self, assignments: np.ndarray) -> float:
        """Learn from the mean assignments, and return the labels' term in the bound."""


@dataclass
class Run:
    """One restart: the attributes that the estimator takes if its bound is the best."""

    bounds: list[float]
    n_steps: int
    converged: bool
    tokens: np.ndarray
    fitted: dict[str, Any]


def symmetric_prior(smoothing: float, length: float, n_topics: int) -> float:
    """α for maps of this many tokens.

    Below ½, exp ψ(γ) switches topics off for good and inference depends on its start. A fixed α
    would vanish beside the thousands of tokens in a map, so the rest grows with them.
    """
    return float(0.5 + smoothing * length / n_topics)


def restart_seeds(random_state: Any, n_init: int) -> list[int]:
    return check_random_state(random_state).randint(2**31 - 1, size=n_init).tolist()


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """After ``fit``: ``bounds_`` is the best restart's bound as it rose and ``bound_`` its last;
    ``alpha_`` is the prior on proportions; ``training_tokens_`` (maps × topics) is γ − α.
    """

    alpha_: float

    def documents(self, training: Training) -> tuple[Words | None, np.ndarray]:
        """The words that it needs, if any, and the training maps as ``fit`` takes them."""
        return None, training.values

    def on_values(self, words: Words | None) -> tuple[WordTopics | GaussianTopics, np.ndarray]:
        """The topics as they read map values, and the map expected from each alone."""
        raise NotImplementedError

    @property
    def _n_features_out(self) -> int:
        return self.training_tokens_.shape[1]

    def _tokens(self, X: np.ndarray) -> np.ndarray:
        """How many of each map's words or voxels each topic explains, inferred without labels."""
        raise NotImplementedError

    def _keep_best(self, runs: Iterable[Run]) -> Self:
        best = max(runs, key=lambda run: run.bounds[-1])
        for name, value in best.fitted.items():
            setattr(self, name, value)
        self.bounds_ = np.array(best.bounds)
        self.bound_ = float(best.bounds[-1])
        self.n_iter_ = best.n_steps
        self.converged_ = best.converged
        self.training_tokens_ = best.tokens
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Posterior mean topic proportions, maps × topics."""
        check_is_fitted(self)
        return shares(self.alpha_ + self._tokens(X))

    def diagnostics(self) -> dict[str, Any]:
        """A fit has collapsed if its proportions no longer tell the training maps apart."""
        assignments = shares(self.training_tokens_)
        topics_used = int(np.sum(np.ptp(assignments, axis=0) > 0.1 / assignments.shape[1]))
        spread = np.abs(assignments - assignments.mean(axis=0)).sum(axis=1).mean() / 2
        return {
            "converged": self.converged_,
            "collapsed": bool(topics_used < 2 or spread < 0.01),
            "n_iter": self.n_iter_,
            "bound": self.bound_,
            "topics_used": topics_used,
        }


class SupervisedTopicModel(ClassifierMixin, TopicModel):
    """Scores each class by its weights, ``coef_``, on a map's mean topic assignments."""

    coef_: np.ndarray

    def _encode(self, y: np.ndarray) -> np.ndarray:
        """Maps × classes, 1 at each map's own class."""
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"{type(self).__name__} needs two classes, but the labels hold 1 class."
            )
        return np.eye(len(self.classes_))[codes]

    def fit_to(self, training: Training) -> Fit:
        words, documents = self.documents(training)
        return self.fit(documents, training.outcome).as_fit(words)

    def as_fit(self, words: Words | None) -> Fit:
        topics, maps = self.on_values(words)
        predictor = TopicClassifier(topics, Linear(self.coef_, 0.0, self.classes_), on_logs=False)
        return Fit(predictor, {"topics": maps}, self.diagnostics())

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """Maps × classes, also for two classes."""
        check_is_fitted(self)
        return shares(self._tokens(X)) @ self.coef_.T

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def diagnostics(self) -> dict[str, Any]:
        """Giving every training map the same class is a collapse too."""
        row = super().diagnostics()
        predicted = (shares(self.training_tokens_) @ self.coef_.T).argmax(axis=1)
        return row | {"collapsed": row["collapsed"] or bool(np.ptp(predicted) == 0)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Read as counts, the two columns of scikit-learn's test data give just one proportion.
        tags.classifier_tags.poor_score = tags.input_tags.positive_only
        return tags
