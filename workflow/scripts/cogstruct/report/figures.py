"""Which figures a run has, and writing each as PNG and SVG."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from cogstruct.report import brains, charts
from cogstruct.report.results import Results
from cogstruct.report.sheet import Sheet
from cogstruct.report.style import STYLE
from cogstruct.tables import write_table

Drawing = Callable[[Results], Figure | Sheet]


def catalogue(results: Results) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {"comparison": charts.comparison}
    if results.tables["voxel_size"]["voxel_size"].nunique() > 1:
        drawings["voxel_size"] = charts.voxel_size
    if results.paints:
        for model, kind in results.map_kinds():
            drawings[f"{kind}_{model}"] = partial(brains.map_sheet, model=model, kind=kind)
    if results.has_support:
        drawings["support"] = brains.support
    if results.classifies:
        drawings["roc"] = charts.roc
    if len(results.by_topics().query("n_topics != 'selected'")["n_topics"].unique()) > 1:
        drawings["topic_count"] = charts.topic_count
    if "ontology" in results.tables:
        drawings["ontology"] = charts.ontology
    for model in results.models:
        own = [charts.confusion if results.classifies else charts.predicted]
        own += [charts.tsne, charts.topic_classes] if model in results.topic_models else []
        drawings |= {f"{chart.__name__}_{model}": partial(chart, model=model) for chart in own}
    return drawings


def draw_all(results: Results, folder: Path) -> None:
    if results.key:
        key = pd.DataFrame({"number": results.key.values(), "name": results.key.keys()})
        write_table(folder / "key.tsv", key)
    results = results.with_numbers()
    saves = []
    with (
        matplotlib.rc_context(STYLE),
        warnings.catch_warnings(action="once"),
        ThreadPoolExecutor(1) as beside,  # compressing a sheet leaves Python free to draw the next
    ):
        for name, drawing in catalogue(results).items():
            figure, stem, simulated = drawing(results), folder / name, results.run["simulated"]
            if isinstance(figure, Sheet):
                saves.append(beside.submit(figure.save, stem, simulated))
            else:
                charts.save(figure, stem, simulated)
    for save in saves:
        save.result()
