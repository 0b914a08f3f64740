"""Figures of scores, classes and proportions."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cogstruct.models.registry import MODELS, sweep_models
from cogstruct.report.results import Results
from cogstruct.report.style import BLUE, COLOURS, GREY, SIMULATED, look, room_for, short
from cogstruct.report.titles import title


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def save(figure: Figure, stem: Path, simulated: bool) -> None:
    """As PNG and as SVG."""
    if simulated:
        figure.text(0.995, 0.003, SIMULATED, ha="right", va="bottom", fontsize=6)
    figure.savefig(f"{stem}.png", dpi=150, pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")  # laid out already
    figure.savefig(f"{stem}.svg", metadata={"Date": None})


def comparison(results: Results) -> Figure:
    rows = results.headline().sort_values("value")
    figure, axes = canvas(4.2, 1.1 + 0.27 * len(rows))
    for place, row in enumerate(rows.to_dict("records")):
        colour, marker = (GREY, "s") if MODELS[row["model"]].baseline else (BLUE, "o")
        axes.plot([row["low"], row["high"]], [place, place], color=colour)
        axes.plot(row["value"], place, marker, color=colour)
    for column, label in {"chance": "chance", "volume_alone": "lesion volume"}.items():
        if column in rows:
            at, lift = rows[column].iloc[0], "\n" * (column != "chance" and results.classifies)
            axes.axvline(at, color=GREY, linestyle=":")
            axes.text(at, len(rows) - 0.45, label + lift, ha="center", va="bottom", color=GREY)
    axes.set_yticks(range(len(rows)), [title(name) for name in rows["model"]])
    axes.set(
        ylim=(-0.6, len(rows) - 0.5), xlabel=f"Held-out {results.metric_name},\nwith 95% interval"
    )
    if results.classifies:
        axes.set_xlim(0, 1)
    return figure


def voxel_size(results: Results) -> Figure:
    figure, axes = canvas(4.4, 3.2)
    sizes, kind = results.tables["voxel_size"], results.run["outcome"]
    for model, prefix, colour in zip(sweep_models(kind), ("", "fine_"), COLOURS, strict=False):
        score, whole = f"{prefix}score", results.rows("voxel_size", fold="all")
        if sizes[score].isna().all():
            continue
        for _, rows in sizes[sizes["fold"] != "all"].groupby("fold"):
            axes.plot(rows["voxel_size"], rows[score], color=colour, alpha=0.25, linewidth=0.8)
        line = whole["voxel_size"], whole[score], whole[f"{prefix}se"]
        axes.errorbar(*line, fmt=".-", color=colour, label=f"{title(model)}, ± SE")
        chosen = sizes[sizes[f"{prefix}selected"] == 1]
        label = None if prefix else "chosen"
        axes.plot(chosen["voxel_size"], chosen[score], "ko", fillstyle="none", label=label)
    if not results.protocol.pools_folds:
        axes.plot([], color=GREY, alpha=0.4, linewidth=0.8, label="each fold's training maps")
    axes.set(
        xlabel=f"{results.unit.title()} size (mm)",
        ylabel=f"Validation {results.metric_name.removeprefix('matched ')}",
    )
    figure.legend(loc="outside upper center", ncols=2, fontsize=8)
    return figure


def topic_count(results: Results) -> Figure:
    figure, axes = canvas(5.6, 3.2)
    scores = results.by_topics()
    scores = scores[(scores["n_topics"] != "selected") | ~scores["model"].duplicated(keep=False)]
    for index, (model, rows) in enumerate(scores.groupby("model", sort=False)):
        own = results.rows("fits", model=model, selected=1)["n_topics"].astype(int).median()
        scores.loc[rows.index, "n_topics"] = at = rows["n_topics"].replace("selected", f"{own:.0f}")
        axes.plot(at.astype(int), rows["value"], label=title(str(model)), **look(index))
    if "baseline" in scores:
        best = results.headline().loc[scores["baseline"].iloc[0]]
        axes.axhline(best["value"], color=GREY, linestyle="--", label=title(best["model"]))
    axes.axhline(scores["chance"].iloc[0], color=GREY, linestyle=":", label="Chance")
    axes.set(
        xlabel="Topics", ylabel=f"Held-out {results.metric_name}", ylim=(0, 1.02), xscale="log"
    )
    counts = np.unique(scores["n_topics"].astype(int))
    # A count too near the next keeps its tick, but gives up its label.
    apart = np.diff(np.log(counts), append=np.inf) > np.ptp(np.log(counts)) / 15
    axes.set_xticks(counts, np.where(apart, counts.astype(str), ""))
    axes.minorticks_off()
    figure.legend(loc="outside right upper")
    return figure


def ontology(results: Results) -> Figure:
    rows = results.tables["ontology"][::-1]
    figure, axes = canvas(6.5, 1.2 + 0.27 * len(rows))
    colours = np.where(rows["reference"], "#AAAAAA", BLUE)
    axes.barh([title(name) for name in rows["model"]], rows["score"], color=colours, height=0.6)
    axes.plot(
        rows["shuffled"], range(len(rows)), "k|", markersize=12, label="with the ontology shuffled"
    )
    axes.set(xlabel="Ontology score (grey: references that use no brain data)", xlim=(0, 1))
    axes.legend(loc="upper right")
    return figure


def confusion(results: Results, model: str) -> Figure:
    shares = results.rows("confusion", model=model).pivot(
        index="truth", columns="predicted", values="share"
    )
    shares = shares.reindex(columns=shares.index).fillna(0)
    return _heatmap(
        shares, title(model), "Predicted class", "True class", "Share of the true class", 1
    )


def roc(results: Results) -> Figure:
    """Of two classes, each model's curve; of more, the best model's for each class."""
    curves, best = results.tables["roc"], results.best()["model"]
    by_class = curves["label"].nunique() > 1
    curves = curves[curves["model"] == best] if by_class else curves
    each = curves.groupby("label" if by_class else "model", sort=False)
    names = [short(str(name)) if by_class else title(str(name)) for name in each.groups]
    columns = 1 + (len(names) - 1) // 22
    figure, axes = canvas(4.3 + columns * room_for(names), 3.8)
    lines = [
        axes.plot(1 - rows["specificity"], rows["sensitivity"], markevery=0.3, **look(index))[0]
        for index, (_, rows) in enumerate(each)
    ]
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
    heading = title(best) if by_class else f"Positive: {short(curves['label'].iloc[0])}"
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", title=heading, aspect="equal")
    figure.legend(lines, names, loc="outside right upper", fontsize=7.5, ncols=columns)
    return figure


def topic_classes(results: Results, model: str) -> Figure:
    rows = results.rows("loadings", model=model, kind="class")
    table = rows.pivot(index="name", columns="volume", values="loading")
    table.columns = [
        name.removeprefix("topic ") for name in results.rows("maps", model=model)["name"]
    ]
    # Topics in the order of their leading class make the structure visible.
    table = table.iloc[:, np.argsort(table.to_numpy().argmax(axis=0), kind="stable")]
    unit = "Mean loading" if model == results.concept_model else "Mean proportion"
    return _heatmap(table, title(model), "Topic", "Class", unit, None)


def tsne(results: Results, model: str) -> Figure:
    rows = results.rows("proportions", model=model)
    labels = sorted(set(rows["label"]))
    columns = 1 + (len(labels) - 1) // 30
    figure, axes = canvas(
        4.7 + columns * room_for(labels), max(3.8, 0.4 + 0.17 * len(labels) / columns)
    )
    handles = [
        axes.scatter(part["tsne_1"], part["tsne_2"], s=16, linewidths=0, alpha=0.85, **look(index))
        for index, (_, part) in enumerate(rows.groupby("label"))
    ]
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2", title=title(model))
    figure.legend(
        handles, map(short, labels), loc="outside right upper", fontsize=7.5, ncols=columns
    )
    return figure


def predicted(results: Results, model: str) -> Figure:
    rows = results.rows("predictions", model=model)
    truth, guess = rows["truth"].astype(float), rows["predicted"].astype(float)
    figure, axes = canvas(4.2, 4)
    axes.vlines(
        truth, rows["low"], rows["high"], color=BLUE, alpha=min(0.3, 30 / len(rows)), linewidth=1
    )
    axes.plot(truth, guess, ".", color=BLUE, markersize=4)
    axes.axline((truth.mean(), truth.mean()), slope=1, color=GREY, linestyle=":")
    axes.set(xlabel=f"Observed {short(results.run['column'])}", title=title(model))
    axes.set_ylabel("Predicted, with 95% interval")
    return figure


def _heatmap(
    table: pd.DataFrame, heading: str, x: str, y: str, unit: str, top: float | None
) -> Figure:
    rows, columns = list(table.index), list(table.columns)
    cell = 0.45 if max(table.shape) <= 8 else 0.17
    upright = room_for(columns) > cell + 0.03
    width = 1.7 + room_for(rows) + max(cell * len(columns), 1.5)
    figure, axes = canvas(width, 1 + max(cell * len(rows), 1.5) + upright * room_for(columns))
    values = table.to_numpy()
    top, signed = top or np.abs(values).max(), values.min() < 0
    mesh = axes.pcolormesh(
        values, cmap="RdBu_r" if signed else "Blues", vmin=-top * signed, vmax=top, rasterized=True
    )
    axes.set_xticks(
        np.arange(len(columns)) + 0.5, map(short, columns), rotation=90 * upright, fontsize=8
    )
    axes.set_yticks(np.arange(len(rows)) + 0.5, map(short, rows), fontsize=8)
    axes.set(xlabel=x, ylabel=y, title=heading, ylim=(len(rows), 0))
    if cell > 0.3:
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if abs(value) > 0.55 * top else "black"
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{value:.2f}",
                ha="center",
                va="center",
                color=colour,
                fontsize=8,
            )
    figure.colorbar(mesh, label=unit, aspect=30)
    return figure
