"""Where the maps of each pair of classes differ."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from cogstruct.models.classes import class_means
from cogstruct.models.reliability import N_HALVINGS, map_reliability
from cogstruct.stats.detail import Detail
from cogstruct.stats.map_set import MapSet
from cogstruct.stats.pairs import pair_name, pairs_of
from cogstruct.validation.adjustment.confounds import Coding
from cogstruct.validation.design import Design, joined

MAX_VALUES = 10_000_000  # in all difference maps. Beyond, the most alike pairs are kept.
FEW_PAIRS = 15  # those of six classes. Each further test takes a share of the 5%.


def pairs_to_test(design: Design, values: np.ndarray) -> list[tuple[str, str]]:
    """All; or of many, those within a task, and of those the most alike in ``values``."""
    pairs, classes = pairs_of(design.outcome, design.crossed("study")), design.output_names
    most = max(FEW_PAIRS, 2 * len(classes))
    if len(pairs) > most and design.tasks is not None:
        pairs = pairs_of(design.outcome, joined([design.crossed("study"), design.tasks])) or pairs
    distances = squareform(pdist(class_means(values, design.outcome.astype(str))))
    nearest = np.argsort(distances[*np.searchsorted(classes, np.array(pairs)).T], kind="stable")
    return [pairs[index] for index in np.sort(nearest[:most])]


def difference_maps(detail: Detail, seed: int) -> MapSet:
    """The first class's mean less the second's, with the confounds and the study held fixed."""
    view = detail.view
    design, values = view.design, view.take(view.rows)
    classes, table = design.output_names, view.adjustment.regressors(design.about(view.rows))
    terms = np.c_[design.outcome[:, None] == design.classes, Coding.of(table)(table)]
    pairs = pairs_of(design.outcome, design.crossed("study"))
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
