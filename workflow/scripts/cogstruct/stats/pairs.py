"""Each pair of classes: how well it is told apart, and where its maps differ."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import roc_curve

from cogstruct.models.reliability import N_HALVINGS, map_reliability
from cogstruct.stats.detail import Detail
from cogstruct.stats.intervals import Jackknife
from cogstruct.stats.map_set import MapSet
from cogstruct.stats.matching import even_weights
from cogstruct.stats.metrics import (
    auc,
    balanced_accuracy,
    forced_choice,
    log_odds,
    positive_class,
    probabilities_in,
    sets_in,
)
from cogstruct.stats.scores import estimate
from cogstruct.validation.adjustment.confounds import Coding

MAX_VALUES = 10_000_000  # in all difference maps. Beyond, the most alike pairs are kept.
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
        for first, second in _pairs(truth, studies):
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
        for label in [positive_class(classes)] if len(classes) == 2 else classes:
            member = rows["truth"].to_numpy(str) == label
            own = np.isin(studies, studies[member]) & (weights > 0)
            if len(set(member[own])) == 2:
                false, true, thresholds = roc_curve(
                    member[own], probabilities[label][own], sample_weight=weights[own]
                )
                curve = {"threshold": thresholds, "sensitivity": true, "specificity": 1 - false}
                parts.append(pd.DataFrame({"model": model, "label": label} | curve))
    return pd.concat(parts)


def difference_maps(detail: Detail, seed: int) -> MapSet:
    """The first class's mean less the second's, with the confounds and the study held fixed."""
    view = detail.view
    design, values = view.design, view.take(view.rows)
    classes, table = design.output_names, view.adjustment.regressors(design.about(view.rows))
    terms = np.c_[design.outcome[:, None] == design.classes, Coding.of(table)(table)]
    pairs = _pairs(design.outcome, design.crossed("study"))
    firsts, seconds = np.searchsorted(classes, np.array(pairs)).T

    def shares(rows: np.ndarray) -> np.ndarray:
        return np.linalg.pinv(terms[rows], rtol=1e-7)[: len(classes)].astype("f4")

    def means(rows: np.ndarray) -> np.ndarray:
        return shares(rows) @ values[rows]

    whole = means(view.rows)
    distances = squareform(pdist(whole))[firsts, seconds]
    kept = np.sort(np.argsort(distances)[: max(MAX_VALUES // detail.space.n_columns, 1)])

    def differences(means: np.ndarray) -> np.ndarray:
        return means[firsts[kept]] - means[seconds[kept]]

    halves = design.halvings(N_HALVINGS, seed)
    agreement = [map_reliability(*(differences(means(half)) for half in pair)) for pair in halves]
    names = [pair_name(*pairs[index]) for index in kept]
    maps, reliability = {"difference": differences(whole)}, {"difference": np.mean(agreement, 0)}
    mixtures = {"difference": differences(shares(view.rows))}
    found = MapSet("pairs", view.space, names, maps, reliability, mixtures=mixtures)
    return detail.summed([found], as_learned=False)[0]


def pair_name(first: str, second: str) -> str:
    return f"{first} − {second}"


def _pairs(labels: np.ndarray, studies: np.ndarray) -> list[tuple[str, str]]:
    """Those that some study has."""
    each = pd.Series(labels).groupby(studies).unique()
    return sorted({pair for own in each for pair in combinations(sorted(map(str, own)), 2)})
