"""From held-out predictions to scores, each with its interval and its gap to the best baseline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cogstruct.models.classes import balance
from cogstruct.models.registry import MODELS
from cogstruct.stats.intervals import Jackknife
from cogstruct.stats.metrics import BY_TOPICS, classification_metrics, mean_of, regression_metrics

SELECTED = "selected"
SHARES = ("accuracy", "balanced_accuracy", "coverage")


def score_table(predictions: pd.DataFrame, by_volume: pd.DataFrame | None = None) -> pd.DataFrame:
    """``value`` pools all held-out maps; ``fold_mean`` and ``sd`` are over folds.

    ``by_volume`` holds the predictions of lesion volume alone.
    """
    measure = classification_metrics if "confidence" in predictions else regression_metrics
    scores, replicates = [], {}
    for model, n_topics, rows in _runs(predictions):
        jackknife, folds = _jackknife(rows), rows["fold"].to_numpy()
        for name, metric in measure(rows).items():
            values = replicates[model, n_topics, name] = jackknife.replicates(
                metric.of_sums, metric.terms
            )
            per_fold = pd.Series([metric.on(folds == fold) for fold in np.unique(folds)])
            per_fold = per_fold[np.isfinite(per_fold)]
            low, high = _interval(jackknife, _plain(name), values, rows["truth"].to_numpy())
            scores.append(
                (model, n_topics, name, values[0], per_fold.std(), low, high, per_fold.mean())
            )
    columns = ["model", "n_topics", "metric", "value", "sd", "low", "high", "fold_mean"]
    table = pd.DataFrame(scores, columns=columns)
    table["chance"] = table["metric"].map(_plain).map(_chance(predictions))

    def compare(column: str, rows: pd.DataFrame) -> None:
        theirs = {
            name: _jackknife(rows).replicates(metric.of_sums, metric.terms)
            for name, metric in measure(rows).items()
        }
        gaps = [values - theirs[_plain(name)] for (*_, name), values in replicates.items()]
        table[[column, f"{column}_low", f"{column}_high"]] = [
            (gap[0], *jackknife.interval(gap)) for gap in gaps
        ]

    if baseline := _best_baseline(table):
        table["baseline"] = baseline
        compare("difference", predictions.query("model == @baseline and selected == 1"))
    if by_volume is not None:
        compare("over_volume", by_volume)
        table["volume_alone"] = table["value"] - table["over_volume"]
    return table


def recall_table(predictions: pd.DataFrame) -> pd.DataFrame:
    recalls = []
    for model, n_topics, rows in _runs(predictions[predictions["selected"] == 1]):
        if n_topics != SELECTED:
            continue
        jackknife, truth = _jackknife(rows), rows["truth"].to_numpy(str)
        for label in np.unique(truth):
            recall = mean_of(rows["predicted"].to_numpy(str) == label, within=truth == label)
            values = jackknife.replicates(recall.of_sums, recall.terms)
            interval = jackknife.share_interval(values, truth == label)
            recalls.append((model, label, (truth == label).sum(), values[0], *interval))
    return pd.DataFrame(recalls, columns=["model", "label", "n_maps", "recall", "low", "high"])


def confusion_table(predictions: pd.DataFrame) -> pd.DataFrame:
    chosen = predictions[predictions["selected"] == 1]
    counts = chosen.groupby(["model", "truth", "predicted"], sort=False).size()
    table = counts.reset_index(name="n_maps")
    table["share"] = table["n_maps"] / table.groupby(["model", "truth"])["n_maps"].transform("sum")
    return table


def _runs(predictions: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each model's selected predictions, then those at each topic count."""
    for model, rows in predictions.groupby("model", sort=False):
        yield str(model), SELECTED, rows[rows["selected"] == 1]
        for n_topics, at_count in rows.groupby("n_topics"):
            yield str(model), str(n_topics), at_count


def _plain(metric: str) -> str:
    return metric.removeprefix(BY_TOPICS)


def _jackknife(rows: pd.DataFrame) -> Jackknife:
    return Jackknife(rows["unit"].to_numpy(str), rows["fold"].nunique())


def _interval(
    jackknife: Jackknife, name: str, values: np.ndarray, truth: np.ndarray
) -> tuple[float, float]:
    if name in SHARES:
        weights = balance(truth) if name == "balanced_accuracy" else np.ones(len(truth))
        return jackknife.share_interval(values, weights)
    if name == "mse":
        return jackknife.positive_interval(values)
    if name == "r2":
        low, high = jackknife.positive_interval(1 - values)
        return 1 - high, 1 - low
    low, high = jackknife.interval(values)
    return max(low, 0.0), min(high, 1.0)


def _chance(predictions: pd.DataFrame) -> dict[str, float]:
    """What the best constant answer scores."""
    truth = predictions.drop_duplicates("image")["truth"]
    if "confidence" not in predictions:
        return {"r2": 0.0, "mse": truth.var(ddof=0)}
    shares = truth.value_counts(normalize=True)
    return {"accuracy": shares.max(), "balanced_accuracy": 1 / len(shares)}


def _best_baseline(scores: pd.DataFrame) -> str | None:
    is_baseline = scores["model"].map(lambda name: MODELS[name].baseline)
    rows = scores[is_baseline & scores["metric"].isin(["balanced_accuracy", "r2"])]
    return rows.loc[rows["value"].idxmax(), "model"] if len(rows) else None
