import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from cogstruct.models.folds import blind_splits, inner_splits


def held_out(splits):
    return [list(test) for _, test in splits if len(test)]


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("seed", range(30))
def test_folds_are_those_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    n_people, n_classes, n_folds = rng.integers([6, 2, 2], [40, 12, 6])
    people, labels = np.indices((n_people, n_classes)).reshape(2, -1).astype(str)
    if seed % 3:  # in place of a full design, where all choices tie
        people, labels = rng.choice(people, 100), rng.choice(labels, 100)
    peer = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    ours = inner_splits(labels, "label", people, n_folds, seed)
    assert held_out(ours) == held_out(peer.split(labels, labels, people))
    peer = GroupKFold(n_folds, shuffle=True, random_state=seed).split(labels, groups=people)
    assert held_out(blind_splits(people, n_folds, seed)) == held_out(peer)
