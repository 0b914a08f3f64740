"""Numbers, models and comparisons as the report words them."""

from collections.abc import Iterable, Mapping
from typing import Any

from cogstruct.errors import plural
from cogstruct.literature.naming import WHOLE
from cogstruct.models.registry import MODELS
from cogstruct.models.reliability import RELIABLE
from cogstruct.report.results import Results
from cogstruct.report.titles import METRIC_TITLES, title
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


def decimal(mm: float) -> str:
    return f"{round(mm, 1) + 0:g}".replace("-", "−")


def place(row: Mapping[str, Any]) -> str:
    return f"({', '.join(decimal(row[axis]) for axis in 'xyz')})"


def figures(value: float) -> str:
    """Three significant ones."""
    return f"{float(f'{value:.3g}') + 0:g}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def reliability(row: Mapping[str, Any]) -> str:
    """To follow the name of a row of maps.tsv."""
    if row["reliability"] != row["reliability"]:
        return ""
    r = f"{row['reliability']:.2f}".replace("-", "−")
    return f" (r = {r}{'' if row['reliable'] else ', ' + standing(row)})"


def standing(row: Mapping[str, Any]) -> str:
    if row["reliable"]:
        return "reliable"
    return "unreliable" if row["reliability"] < RELIABLE else "no effect was found"


def map_name(results: Results, row: Mapping[str, Any], mirrored: bool = True) -> str:
    """A numbered topic takes its one or two leading classes, and the literature's suggestion."""
    name, model, kind, volume = (row[key] for key in ("name", "model", "kind", "volume"))
    if mirrored and results.is_mirrored(model, kind):
        other = results.rows("maps", model=model, kind=kind, volume=volume ^ 1)["name"].item()
        is_spread = kind in ("weight_sd", "prior_variance")
        return "Both classes" if is_spread else f"{name} (warm) against {other} (cool)"
    if kind != "topics" or name != f"topic {volume + 1}":
        return name
    loadings = results.rows("loadings", model=model, kind="class", volume=volume)
    loadings = loadings.set_index("name")["loading"]
    # A topic that most tasks subtract belongs to none of them.
    leading = loadings[loadings >= max(0.8 * loadings.max(), -loadings.min() / 2)].nlargest(2)
    words = f"{name}: in {listed(leading.index)}" if len(leading) else name
    for first in results.suggestions(model, volume)[:1]:
        if not first["flags"] and first["positive_share"] >= WHOLE:
            return f"{words} (suggested name: {first['concept']})"
    return words
