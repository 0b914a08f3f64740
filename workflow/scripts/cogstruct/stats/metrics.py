"""Each metric as a function of sums over maps, so that any subset of maps is cheap to score."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogstruct.models.classes import balance

CONFIDENCE_BINS = 10
BY_TOPICS = "topic_"  # before the name of a metric that the topics alone reach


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
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    gaps = (hit - confidence)[:, None] * (bins[:, None] == np.arange(CONFIDENCE_BINS))
    weights = balance(truth)[:, None]  # probabilities are for classes that are equally common
    metrics = _accuracies(truth, hit) | {
        "calibration_error": Metric(
            weights * np.column_stack([np.ones(len(hit)), gaps]),
            lambda sums: np.abs(sums[:, 1:]).sum(axis=1) / sums[:, 0],
        ),
    }
    if "predicted_by_topics" in rows and rows["predicted_by_topics"].notna().all():
        alone = _accuracies(truth, truth == rows["predicted_by_topics"].to_numpy(str))
        metrics |= {BY_TOPICS + name: metric for name, metric in alone.items()}
    return metrics


def _accuracies(truth: np.ndarray, hit: np.ndarray) -> dict[str, Metric]:
    member = truth[:, None] == np.unique(truth)
    return {
        "accuracy": mean_of(hit),
        "balanced_accuracy": Metric(
            np.stack([member & hit[:, None], member], axis=1).astype(float),
            lambda sums: np.nanmean(sums[:, 0] / sums[:, 1], axis=1),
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
