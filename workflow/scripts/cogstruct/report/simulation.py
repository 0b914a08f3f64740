"""The figures of the three-class simulation."""

from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cogstruct.report.charts import save
from cogstruct.report.style import STYLE, look

MEASURES = {"accuracy": "Accuracy on new images", "correlation": "Correlation with true weights"}
SHOWN_SIZE = 200


def draw_simulation(
    scores: pd.DataFrame, weights: dict[int, dict[str, np.ndarray]], folder: Path
) -> None:
    n = min(weights, key=lambda n: abs(n - SHOWN_SIZE))
    with matplotlib.rc_context(STYLE):
        save(_curves(scores), folder / "curves", simulated=True)
        save(_weights(weights[n], n), folder / "weights", simulated=True)


def _curves(scores: pd.DataFrame) -> Figure:
    figure, sizes = Figure((7.5, 3.2), layout="constrained"), scores["n"].unique()
    for axes, (measure, name) in zip(figure.subplots(1, 2), MEASURES.items(), strict=True):
        for index, (method, rows) in enumerate(scores.groupby("method", sort=False)):
            by_size = rows.groupby("n")[measure]
            axes.errorbar(
                list(by_size.groups), by_size.mean(), by_size.std(), label=method, **look(index)
            )
        axes.set(
            xlabel="Training images", ylabel=f"{name}\n(mean ± SD)", xscale="log", ylim=(0, 1.03)
        )
        axes.set_xticks(sizes, sizes)
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _weights(weights: dict[str, np.ndarray], n: int) -> Figure:
    figure = Figure((7.5, 5), layout="constrained")
    grid = figure.subplots(3, len(weights), subplot_kw={"xticks": [], "yticks": []})
    for column, (method, images) in zip(grid.T, weights.items(), strict=True):
        peak = np.abs(images).max() or 1.0
        column[0].set_title(method)
        for axes, image in zip(column, images, strict=True):
            axes.imshow(image, cmap="RdBu_r", vmin=-peak, vmax=peak)
            axes.set_frame_on(False)
    for row, axes in enumerate(grid[:, 0], 1):
        axes.set_ylabel(f"Class {row}")
    figure.suptitle(f"Weights from {n} images. Red is positive; each method has its own scale.")
    return figure
