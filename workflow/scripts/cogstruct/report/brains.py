"""Sheets of brain maps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from cogstruct.report.cortex import draw_cortex
from cogstruct.report.glass import draw_glass
from cogstruct.report.maps import Drawn, shown_maps
from cogstruct.report.results import Results, title
from cogstruct.report.style import COLOUR_MAP, short
from cogstruct.spaces.volume.image import Volume

WIDTH, HEIGHT = 545, 235  # of one map's views and its caption, in mm of brain


def map_sheet(results: Results, model: str, kind: str) -> Figure:
    volumes = shown_maps(results, model, kind)
    captions = [
        short(_name(results, row), 36) + ("" if np.isnan(row["reliability"]) else _reliability(row))
        for row in results.shown(model, kind).to_dict("records")
    ]
    if kind == "significant":
        heading = f"{results.units.title()} that vary with the outcome (family-wise p ≤ 0.05)"
        return sheet(volumes, captions, heading, 0)
    heading = f"{title(model)}: {results.kind_title(kind)} (descriptive)"
    return sheet(volumes, captions, heading)


def support(results: Results) -> Figure:
    """The fewest voxels that hold 90% of each method's squared weights."""
    supports, captions = [], []
    for model in results.models:
        [weights] = shown_maps(results, model, results.weights_kind(model))
        squares = np.sort(weights.data.ravel() ** 2)[::-1]
        last = np.searchsorted(np.cumsum(squares), 0.9 * squares.sum())
        support = np.sign(weights.data) * (weights.data**2 >= squares[last])
        supports.append(weights._replace(data=support))
        if isinstance(weights, Volume):
            cells = f"voxels of {abs(weights.affine[0, 0]):.3g} mm"
        else:
            cells = "grayordinates" if len(weights.sites.layout.voxels) else "vertices"
        captions.append(f"{title(model)}: {np.count_nonzero(support)} {cells}")
    heading = f"Support: the {results.units} that hold 90% of the squared weights (descriptive)"
    return sheet(supports, captions, heading, scale_bar=False)


def sheet(
    maps: Sequence[Drawn],
    captions: Sequence[str],
    heading: str = "",
    floor: float = 0.25,
    scale_bar: bool = True,
) -> Figure:
    """Each map on its own scale. Values below ``floor`` times its largest are left out."""
    columns = 1 if len(maps) == 1 else 2 if len(maps) <= 8 else 3
    rows = -(-len(maps) // columns)
    width = 5.0 if columns == 1 else 9.0
    margin, height = (0.45 if heading else 0), width / columns * rows * HEIGHT / WIDTH
    figure = Figure((width, height + 2 * margin))
    axes = figure.add_axes((0, margin / (height + 2 * margin), 1, height / (height + 2 * margin)))
    for index, (volume, caption) in enumerate(zip(maps, captions, strict=True)):
        corner = np.array([index % columns * WIDTH, -(index // columns) * HEIGHT])
        if isinstance(volume, Volume):
            draw_glass(axes, volume, corner, floor)
        else:
            draw_cortex(axes, volume, corner, floor)
        size = min(8, 125 * width / columns / max(len(caption), 1))  # so that it fits its column
        x, y = corner + np.array([WIDTH / 2, HEIGHT - 28])
        axes.text(x, y, caption, ha="center", fontsize=size)
    axes.set(xlim=(0, columns * WIDTH), ylim=((1 - rows) * HEIGHT, HEIGHT), aspect="equal")
    axes.set_axis_off()
    if heading:
        figure.suptitle(heading, y=1 - 0.15 / figure.get_figheight(), fontsize=10)
        _key(figure, scale_bar, signed=any(volume.data.min() < 0 for volume in maps))
    return figure


def _key(figure: Figure, scale_bar: bool, signed: bool) -> None:
    inch = 1 / figure.get_figheight()
    if not scale_bar:
        figure.text(0.5, 0.2 * inch, "Red: positive. Blue: negative.", ha="center", fontsize=8)
        return
    axes = figure.add_axes((0.35, 0.3 * inch, 0.3, 0.08 * inch))
    bar = figure.colorbar(
        ScalarMappable(Normalize(-1, 1), COLOUR_MAP), axes, orientation="horizontal"
    )
    bar.set_ticks([-1, 0, 1], labels=["−peak", "0", "each map's peak"], fontsize=7)
    axes.set_xlim(-1 if signed else 0, 1)


def _name(results: Results, row: dict) -> str:
    """A numbered topic is shown with the class that loads on it most."""
    if row["kind"] != "topics" or row["name"] != f"topic {row['volume'] + 1}":
        return row["name"]
    classes = results.rows("loadings", model=row["model"], kind="class", volume=row["volume"])
    return f"{row['name']}: {classes['name'][classes['loading'].idxmax()]}"


def _reliability(row: dict) -> str:
    return f"  (r = {row['reliability']:.2f}{'' if row['reliable'] else ', unreliable'})"
