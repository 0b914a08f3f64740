"""What the first screen and the terminal show: the question, the concepts and the regions."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cogstruct.report.comparisons import finding
from cogstruct.report.findings import findings, has_signal
from cogstruct.report.phrases import counted, figures, listed, map_name, place
from cogstruct.report.results import Results

NAMED = 8  # classes in a sentence
SHOWN = 6  # concepts, and lines of regions
PER_LINE = 3
PAIRS = 2  # that have lines of regions

Rows = list[dict[str, Any]]


def question(results: Results) -> str:
    inputs = results.tables["inputs"]
    maps = counted(len(inputs), "map" if results.resampled else "row")
    data = f"{maps} of {counted(inputs['subject'].nunique(), 'subject')}"
    if not results.classifies:
        low, high = (figures(value) for value in inputs["target"].agg(["min", "max"]))
        return f"Predicted from {data}: {results.outcome}, which runs from {low} to {high}."
    classes = sorted(inputs["label"].unique())
    if len(classes) > NAMED:
        classes = [*classes[: NAMED - 2], f"one of {len(classes) - NAMED + 2} others"]
    return f"Predicted from {data}: whether {results.outcome} is {listed(classes, 'or')}."


def concepts(results: Results) -> Rows:
    """The featured model's topics that replicate, the most reliable first."""
    if not has_signal(results):
        return []
    rows = results.rows("maps", model=results.featured(), kind="topics", reliable=1)
    return rows.sort_values("reliability", ascending=False, kind="stable").to_dict("records")


def regions(results: Results) -> list[tuple[str, Rows]]:
    """Only what controls an error rate: supported clusters, and the highest significant peaks."""
    if not (has_signal(results) and results.paints):
        return []
    lines = []
    if results.region_model and len(clusters := results.clusters().query("supported == 1")):
        lines.append(("Supported clusters of Bayesian structure learning", clusters))
    for peaks in _significant(results):
        for _, rows in peaks.groupby(["name", peaks["peak"] > 0], sort=False):
            lines.append((finding(results, rows.iloc[0]), rows))
    return [
        (
            heading,
            rows[~rows["region"].duplicated() | (rows["region"] == "")].to_dict("records")[
                :PER_LINE
            ],
        )
        for heading, rows in lines
    ]


def _significant(results: Results) -> Iterator[pd.DataFrame]:
    """Peaks, the highest first. Of several classes, the hardest pairs that have any come first."""
    peaks = results.rows("peaks", kind="significant")
    peaks = peaks.sort_values("peak", key=abs, ascending=False, kind="stable")
    if results.n_classes > 2:
        pairs = results.by_hardness(peaks[peaks["model"] == "pairs"])
        yield pairs[pairs["name"].isin(pairs["name"].unique()[:PAIRS])]
    own = peaks[peaks["model"] == "outcome"]
    yield own[own["peak"] > 0] if results.classifies else own


def summary(results: Results) -> Iterator[str]:
    """For the terminal."""
    yield from ["This study is simulated."] * results.run["simulated"]
    yield from filter(None, [results.protocol.caveat, question(results)])
    yield from findings(results)
    if found := concepts(results):
        names = [map_name(results, row) for row in found[:SHOWN]]
        yield f"Concepts: {'; '.join(names)}{_more(found)}."
    for heading, rows in (lines := regions(results))[:SHOWN]:
        yield f"{heading}: {', '.join((row['region'] + ' ' + place(row)).strip() for row in rows)}."
    if len(lines) > SHOWN:
        yield "The report has the regions of the other comparisons."


def _more(items: Rows) -> str:
    return f"; and {len(items) - SHOWN} more" * (len(items) > SHOWN)
