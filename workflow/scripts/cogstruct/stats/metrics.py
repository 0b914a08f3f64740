"""Each metric as a function of sums over maps, so that any subset of maps is cheap to score."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogstruct.models.classes import balance

CONFIDENCE_BINS = 10


class Metric(NamedTuple):
    terms: np.ndarray  # a row per map
    of_sums: Callable[[np.ndarray], np.ndarray]  # a value per row of summed terms

    def on(self, maps: np.ndarray) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self.of_sums(self.terms[maps].sum(axis=0, keepdims=True))[0])


def mean_of(values: np.ndarray, within: np.ndarray | bool = True) -> Metric:
    terms = np.column_stack([values, np.ones(len(values))]) * np.reshape(within, (-1, 1))
    return Metric(terms, lambda sums: sums[:, 0] / sums[:, 1])


def classification_metrics(rows: pd.DataFrame) -> dict[str, Metric]:
    truth, confidence = rows["truth"].to_numpy(str), rows["confidence"].to_numpy(float)
    hit = truth == rows["predicted"].to_numpy(str)
    member = truth[:, None] == np.unique(truth)
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    gaps = (hit - confidence)[:, None] * (bins[:, None] == np.arange(CONFIDENCE_BINS))
    weights = balance(truth)[:, None]  # probabilities are for classes that are equally common
    return {
        "accuracy": mean_of(hit),
        "balanced_accuracy": Metric(
            np.stack([member & hit[:, None], member], axis=1).astype(float),
            lambda sums: np.nanmean(sums[:, 0] / sums[:, 1], axis=1),
        ),
        "calibration_error": Metric(
            weights * np.column_stack([np.ones(len(hit)), gaps]),
            lambda sums: np.abs(sums[:, 1:]).sum(axis=1) / sums[:, 0],
        ),
    }


def regression_metrics(rows: pd.DataFrame) -> dict[str, Metric]:
    truth = rows["truth"].to_numpy(float)
    squared, centred = (truth - rows["predicted"].to_numpy(float)) ** 2, truth - truth.mean()
    return {
        "r2": Metric(
            np.column_stack([squared, centred**2, centred, np.ones(len(truth))]),
            lambda sums: 1 - sums[:, 0] / (sums[:, 1] - sums[:, 2] ** 2 / sums[:, 3]),
        ),
        "mse": mean_of(squared),
        "coverage": mean_of(((rows["low"] <= truth) & (truth <= rows["high"])).to_numpy()),
    }
