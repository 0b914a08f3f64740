"""From held-out predictions to scores, each with its interval and its gap to what it must beat."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.models.registry import MODELS
from cogstruct.stats.intervals import Jackknife
from cogstruct.stats.matching import even_weights
from cogstruct.stats.metrics import (
    BY_TOPICS,
    Metric,
    mean_of,
    metrics_of,
    sets_in,
)

SELECTED = "selected"
RANKING = ("matched_accuracy", "balanced_accuracy", "matched_r2", "r2")  # the first there is
COLUMNS = ["model", "n_topics", "metric", "value", "sd", "low", "high", "fold_mean"]


def score_table(
    predictions: pd.DataFrame,
    by_volume: pd.DataFrame | None = None,
    by_confounds: tuple[pd.DataFrame, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """``value`` pools all held-out maps; ``fold_mean`` and ``sd`` are over folds.

    The others hold the predictions of lesion volume alone; and of the confounds, alone and with
    each model.
    """
    predictions, scores = _scorable(predictions), []
    for model, n_topics, rows in _runs(predictions):
        folds = pd.DataFrame(
            {name: metric.value for name, metric in metrics_of(part).items()}
            for _, part in rows.groupby("fold")
        ).replace([np.inf, -np.inf], np.nan)
        for name, metric in metrics_of(rows).items():
            value, low, high = estimate(jackknife_of(rows), metric, _plain(name))
            per_fold = folds.get(name, pd.Series(dtype=float))
            scores.append(
                (model, n_topics, name, value, per_fold.std(), low, high, per_fold.mean())
            )
    table = pd.DataFrame(scores, columns=COLUMNS)
    table["chance"] = table["metric"].map(_plain).map(_chance(predictions))
    keys, ours = list(table[COLUMNS[:3]].itertuples(index=False)), _replicates(predictions)

    def compare(column: str, ours: dict[Any, np.ndarray], rows: pd.DataFrame) -> list[float]:
        """Gives the rival's own scores."""
        theirs = {name: values for (*_, name), values in _replicates(rows).items()}
        jackknife, nothing = jackknife_of(_scorable(rows)), np.array([np.nan])
        rivals = [theirs.get(_plain(key[2]), nothing) for key in keys]
        gaps = [ours.get(key, nothing) - rival for key, rival in zip(keys, rivals, strict=True)]
        table[[column, f"{column}_low", f"{column}_high"]] = [
            _difference(jackknife, gap, rival[0], _plain(name))
            for gap, rival, (*_, name) in zip(gaps, rivals, keys, strict=True)
        ]
        return [rival[0] for rival in rivals]

    if baseline := _best_baseline(table):
        table["baseline"] = baseline
        compare("difference", ours, predictions.query("model == @baseline and selected == 1"))
        table.loc[table["model"] == baseline, ["difference_low", "difference_high"]] = np.nan
    if by_volume is not None:
        table["volume_alone"] = compare("over_volume", ours, by_volume)
    if by_confounds is not None:
        alone, together = by_confounds
        table["confounds_alone"] = compare("over_confounds", _replicates(together), alone)
        table["with_confounds"] = table["confounds_alone"] + table["over_confounds"]
    return table


def scores_within(predictions: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Each model's scores for each value of these columns, such as each fold."""
    predictions, parts = _scorable(predictions), []
    for values, rows in predictions[predictions["selected"] == 1].groupby([*columns], sort=False):
        chance = _chance(rows)
        for model, own in rows.groupby("model", sort=False):
            jackknife = jackknife_of(own)
            parts += [
                (model, *values, len(own), name, *found, chance.get(_plain(name), np.nan))
                for name, metric in metrics_of(own).items()
                if np.isfinite((found := estimate(jackknife, metric, _plain(name)))[0])
            ]
    names = ["model", *columns, "n_maps", "metric", "value", "low", "high", "chance"]
    return pd.DataFrame(parts, columns=names)


def recall_table(predictions: pd.DataFrame) -> pd.DataFrame:
    recalls = []
    for model, rows in predictions[predictions["selected"] == 1].groupby("model", sort=False):
        jackknife, truth = jackknife_of(rows), rows["truth"].to_numpy(str)
        for label in np.unique(truth):
            recall = mean_of(rows["predicted"].to_numpy(str) == label, truth == label)
            recalls.append((model, label, (truth == label).sum(), *estimate(jackknife, recall)))
    return pd.DataFrame(recalls, columns=["model", "label", "n_maps", "recall", "low", "high"])


def confusion_table(predictions: pd.DataFrame) -> pd.DataFrame:
    chosen = predictions[predictions["selected"] == 1]
    counts = chosen.groupby(["model", "truth", "predicted"], sort=False).size()
    table = counts.reset_index(name="n_maps")
    table["share"] = table["n_maps"] / table.groupby(["model", "truth"])["n_maps"].transform("sum")
    return table


def jackknife_of(rows: pd.DataFrame) -> Jackknife:
    return Jackknife(rows["unit"].to_numpy(str), rows["fold"].nunique())


def estimate(jackknife: Jackknife, metric: Metric, name: str = "") -> tuple[float, float, float]:
    """The value, and its interval on the scale that suits it."""
    values = jackknife.replicates(metric.of_sums, metric.terms)
    if jackknife.n_blocks < 2 or not np.isfinite(values[0]):
        low = high = np.nan
    elif name == "mse":
        low, high = jackknife.positive_interval(values)
    elif name.endswith("r2"):
        high, low = (1 - end for end in jackknife.positive_interval(1 - values))
    elif metric.weights is not None:
        low, high = jackknife.share_interval(values, metric.weights)
    else:
        low, high = np.clip(jackknife.interval(values), -("correlation" in name), 1)
    return values[0], low, high


def _difference(
    jackknife: Jackknife, gaps: np.ndarray, rival: float, name: str
) -> tuple[float, float, float]:
    """Two models that agreed on every map may still differ on the next."""
    ends = jackknife.interval(gaps, (rival if name == "mse" else 1) / len(jackknife.blocks))
    reach = np.inf if name == "mse" or name.endswith("r2") else 2 if "correlation" in name else 1
    low, high = np.clip(ends, -reach, reach)
    return gaps[0], low, high


def _scorable(predictions: pd.DataFrame) -> pd.DataFrame:
    """Within a study of one class there is no question to answer."""
    varies = predictions.groupby(sets_in(predictions, "study"))["truth"].transform("nunique") > 1
    return predictions[varies] if varies.any() else predictions


def _runs(predictions: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each model's selected predictions, then those at each topic count."""
    for model, rows in predictions.groupby("model", sort=False):
        yield str(model), SELECTED, rows[rows["selected"] == 1]
        for n_topics, at_count in rows.groupby("n_topics"):
            yield str(model), str(n_topics), at_count


def _replicates(predictions: pd.DataFrame) -> dict[tuple[str, str, str], np.ndarray]:
    return {
        (model, n_topics, name): jackknife_of(rows).replicates(metric.of_sums, metric.terms)
        for model, n_topics, rows in _runs(_scorable(predictions))
        for name, metric in metrics_of(rows).items()
    }


def _plain(metric: str) -> str:
    return metric.removeprefix(BY_TOPICS)


def _chance(predictions: pd.DataFrame) -> dict[str, float]:
    """What the best constant answer scores; or one for each study that has classes of its own."""
    rows = predictions.drop_duplicates("image")
    truth, studies = rows["truth"], sets_in(rows, "study")
    if "confidence" not in rows:
        error = variance = np.mean((truth - truth.groupby(studies).transform("mean")) ** 2)
        if ("setting" in rows or "study" in rows) and rows["fold"].nunique() > 1:
            error = np.mean((truth - _training_means(rows, studies)) ** 2)
        plain = {"r2": 1 - error / variance if error > variance else 0.0, "mse": error}
        return plain | {"matched_r2": 0.0, "within_correlation": 0.0}
    counts = pd.crosstab(studies, truth.to_numpy())
    counts = counts.groupby(np.unique(counts > 0, axis=0, return_inverse=True)[1]).sum()
    chance = {
        "accuracy": counts.max(axis=1).sum() / len(rows),
        "balanced_accuracy": (counts / counts.sum()).max(axis=1).sum() / counts.shape[1],
        "auc": 0.5,
        "forced_choice": 0.5,
    }
    if "setting" in rows:
        rivals = rows.groupby("setting")["truth"].transform("nunique").to_numpy()
        chance["matched_auc"] = 0.5
        chance["matched_accuracy"] = mean_of(1 / rivals, even_weights(rows)).value
    return chance


def _training_means(rows: pd.DataFrame, studies: np.ndarray) -> np.ndarray:
    """The guess that needs no map. For a small study or a new site, its R² is below 0."""
    truth, means = rows["truth"].to_numpy(float), np.empty(len(rows))
    for (fold, study), own in rows.groupby([rows["fold"], studies]).indices.items():
        known = rows["fold"].to_numpy() != fold
        alike = known & (studies == study)
        means[own] = truth[alike if alike.any() else known].mean()
    return means


def _best_baseline(scores: pd.DataFrame) -> str | None:
    metric = next(name for name in RANKING if name in set(scores["metric"]))
    is_baseline = scores["model"].map(lambda name: name in MODELS and MODELS[name].baseline)
    rows = scores[is_baseline & (scores["metric"] == metric)].dropna(subset="value")
    return rows.loc[rows["value"].idxmax(), "model"] if len(rows) else None
