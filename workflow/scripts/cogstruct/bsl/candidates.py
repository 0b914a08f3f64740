"""BSL in the workflow. The evidence does its tuning, so there is one candidate."""

from cogstruct.bsl.classification import BSLClassifier
from cogstruct.bsl.regression import BSLRegressor
from cogstruct.training import Candidates, Training


def candidates(training: Training) -> Candidates:
    kind = BSLRegressor if training.outcome.dtype.kind == "f" else BSLClassifier
    model = kind(training.mask, random_state=training.seed, **training.options)
    yield {}, model.fit(training.values, training.outcome, training.subjects)
