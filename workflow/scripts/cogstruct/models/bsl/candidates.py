"""BSL in the workflow. The evidence does its tuning, so there is one candidate."""

from cogstruct.models.bsl.classification import BSLClassifier
from cogstruct.models.bsl.regression import BSLRegressor
from cogstruct.models.training import Candidates, Training


def candidates(training: Training) -> Candidates:
    estimator = BSLClassifier if training.kind == "label" else BSLRegressor
    yield {}, estimator(random_state=training.seed, **training.options).fit_to(training)
