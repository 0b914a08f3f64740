"""Each pair of classes, and how well it is told apart."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from cogstruct.stats.intervals import Jackknife
from cogstruct.stats.matching import even_weights
from cogstruct.stats.metrics import (
    auc,
    balanced_accuracy,
    forced_choice,
    log_odds,
    positive_in,
    probabilities_in,
    sets_in,
)
from cogstruct.stats.scores import estimate

COLUMNS = [
    *("model", "first", "second", "n_maps", "accuracy", "low", "high", "auc"),
    *("forced_choice", "forced_choice_low", "forced_choice_high"),
]


def pair_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """From the model of all classes: which of the two it finds likelier. Classes count equally."""
    pairs = []
    for model, rows in predictions[predictions["selected"] == 1].groupby("model", sort=False):
        truth, units, n_folds = (
            rows["truth"].to_numpy(str),
            sets_in(rows, "unit"),
            rows["fold"].nunique(),
        )
        studies, people = sets_in(rows, "study"), sets_in(rows, "subject", "fold")
        settings, weights = sets_in(rows, "study", "setting"), even_weights(rows)
        odds = dict(
            zip(probabilities := probabilities_in(rows), log_odds(probabilities).T, strict=True)
        )
        for first, second in pairs_of(truth, studies):
            shared = np.intersect1d(studies[truth == first], studies[truth == second])
            own = np.isin(truth, [first, second]) & np.isin(studies, shared)
            lead, member = (odds[first] - odds[second])[own], truth[own] == first
            hit = (1 + np.sign(lead) * np.where(member, 1, -1)) / 2
            jackknife = Jackknife(units[own], n_folds)
            accuracy = estimate(jackknife, balanced_accuracy(member, hit, weights[own]))
            area = auc(lead[:, None], member[:, None], settings[own], weights[own]).value
            choice = estimate(jackknife, forced_choice(lead, member, people[own]))
            pairs.append((model, first, second, own.sum(), *accuracy, area, *choice))
    return pd.DataFrame(pairs, columns=COLUMNS)


def roc_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each class against the others of its studies; of two, the positive one."""
    parts = []
    for model, rows in predictions[predictions["selected"] == 1].groupby("model", sort=False):
        probabilities, studies = probabilities_in(rows), sets_in(rows, "study")
        classes, weights = list(probabilities), even_weights(rows)
        for label in [positive_in(rows)] if len(classes) == 2 else classes:
            member = rows["truth"].to_numpy(str) == label
            own = np.isin(studies, studies[member]) & (weights > 0)
            if len(set(member[own])) == 2:
                false, true, thresholds = roc_curve(
                    member[own], probabilities[label][own], sample_weight=weights[own]
                )
                curve = {"threshold": thresholds, "sensitivity": true, "specificity": 1 - false}
                parts.append(pd.DataFrame({"model": model, "label": label} | curve))
    return pd.concat(parts)


def pair_name(first: str, second: str) -> str:
    return f"{first} − {second}"


def pairs_of(labels: np.ndarray, studies: np.ndarray) -> list[tuple[str, str]]:
    """Those that some study has."""
    each = pd.Series(labels).groupby(studies).unique()
    return sorted({pair for own in each for pair in combinations(sorted(map(str, own)), 2)})
