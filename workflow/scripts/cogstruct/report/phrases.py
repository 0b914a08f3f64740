"""Numbers, models and comparisons as the report words them."""

from collections.abc import Iterable, Mapping
from typing import Any

from cogstruct.models.registry import MODELS
from cogstruct.report.results import METRIC_TITLES, Results, title
from cogstruct.stats.metrics import BY_TOPICS

SHARES = ("accuracy", "coverage", "sensitivity", "specificity", "forced_choice")


def number(value: float, metric: str) -> str:
    if value != value:  # no such score, as an interval has none for one person
        return "–"
    if metric.endswith(SHARES):
        return f"{value:.1%}"
    return (f"{value:.3g}" if metric == "mse" else f"{value:.3f}").replace("-", "−")


def gap(value: float, metric: str) -> str:
    return (f"{value:+.3f}" if metric.endswith("r2") else f"{100 * value:+.1f}").replace("-", "−")


def in_prose(model: str) -> str:
    return MODELS[model].prose or lower_word(title(model))


def lower_word(name: str) -> str:
    """Abbreviations and MedLDA keep their capitals."""
    word = name.split()[0]
    return name.replace(word, word.lower()) if word[1:].islower() else name


def named(score: float, metric: str) -> str:
    value, metric = number(score, metric), metric.removeprefix(BY_TOPICS)
    name = lower_word(METRIC_TITLES[metric])
    return f"{name} = {value}" if metric.endswith("r2") else f"{value} {name}"


def score(row: Any) -> str:
    low, high = (number(row[key], row["metric"]) for key in ("low", "high"))
    return f"{named(row['value'], row['metric'])} (95% interval {low} to {high})"


def compared(results: Results, row: Any, column: str, rival: str) -> str:
    value, low, high = (gap(row[column + end], results.metric) for end in ("", "_low", "_high"))
    verdict = "better than" if row[f"{column}_low"] > 0 else "not clearly different from"
    verdict = "worse than" if row[f"{column}_high"] < 0 else verdict
    return f"{verdict} {rival}: {value}{' points' * results.classifies} ({low} to {high})"


def span(row: Any, metric: str, key: str = "value") -> str:
    """A value with its interval."""
    ends = ("low", "high") if f"{key}_low" not in row else (f"{key}_low", f"{key}_high")
    return "{} ({} to {})".format(*(number(row[each], metric) for each in (key, *ends)))


def listed(items: Iterable[object], last: str = "and") -> str:
    *head, tail = (f"{item:g}" if isinstance(item, float) else str(item) for item in items)
    return f"{', '.join(head)} {last} {tail}" if head else tail


def site(row: Mapping[str, Any]) -> str:
    """Of a peak or a cluster of a surface study."""
    structure, vertex = str(row["structure"]).replace("_", " "), str(row["vertex"])
    return f"{structure}, vertex {float(vertex):.0f}" if vertex[:1].isdecimal() else structure
