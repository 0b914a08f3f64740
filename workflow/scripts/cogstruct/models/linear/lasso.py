"""The lasso: an elastic net with no L2 part."""

from cogstruct.models.linear import elastic_net
from cogstruct.models.training import Candidates, Training


def candidates(training: Training) -> Candidates:
    return elastic_net.candidates(training, l1_ratios=(1.0,))
