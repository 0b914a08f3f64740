"""Neither the size of a class nor the unit of a column decides a result."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from cogstruct.audit.inspection import audit
from cogstruct.data.source import Source
from cogstruct.models.registry import MODELS
from cogstruct.stats.evidence import weigh_evidence
from cogstruct.validation.design import Design
from cogstruct.validation.responses import ClassScores
from cogstruct.validation.tuning import Search, Tuning
from null_studies import feature_stack

CLASSIFIERS = [name for name, model in MODELS.items() if "label" in model.outcomes]


def fitted(name, design, stack):
    counts = [3] if MODELS[name].topics else [None]
    trials = Tuning(design, stack, "1", Search(n_topics=counts, c_grid=[0.1, 10.0])).trials(name)
    return next(trial.response for trial in trials if trial.response)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_rare_class_is_not_given_up(name):
    rare = np.arange(1200) % 6 == 0
    design = Design(
        "label", np.where(rare, "b", "a"), np.arange(1200), np.repeat(["2", "1"], [240, 960])
    )
    studies = np.random.default_rng(0).normal(size=(4, 1200, 8)) + 0.45 * rare[:, None]
    guesses = [fitted(name, design, feature_stack(values)).predicted for values in studies]
    hits = np.array(guesses) == design.outcome[240:]
    recall = hits[:, rare[240:]].mean()
    assert recall > 0.5  # Unweighted, even the best rule recalls about a quarter.
    assert (recall + hits[:, ~rare[240:]].mean()) / 2 > 0.55


def test_validation_scores_balanced_accuracy():
    truth, guess = np.random.default_rng(0).choice([*"abc"], (2, 100), p=[0.7, 0.2, 0.1])
    score = ClassScores(np.array([*"abc"]), guess[:, None] == [*"abc"]).merits(truth, truth).mean()
    assert score == pytest.approx(balanced_accuracy_score(truth, guess))


def test_a_columns_unit_changes_nothing(tmp_path):
    labels = np.array(["a", "b"] * 20)
    values = np.random.default_rng(0).normal(4, size=(40, 12)) + (labels == "a")[:, None] / 2
    results = []
    for unit in (1, 1024):
        table = pd.DataFrame(values * np.repeat([1, unit], 6)).add_prefix("roi")
        table.assign(label=labels).to_csv(tmp_path / "f.csv", index=False)
        study = audit(Source(features=str(tmp_path / "f.csv"), subject="none"))
        design, stack = Design.of(study).with_folds(3, 0), feature_stack(study.maps.values)
        answers = [fitted(n, design, stack).probabilities.tolist() for n in CLASSIFIERS[:6]]
        results.append((answers, weigh_evidence(design, [stack], 99, 0)[0].to_dict()))
    assert results[0] == results[1]
