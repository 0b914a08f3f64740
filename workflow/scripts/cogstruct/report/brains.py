"""Sheets of brain maps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cogstruct.report import cortex, slices
from cogstruct.report.maps import read_maps
from cogstruct.report.panels import Panel, panel, panels
from cogstruct.report.phrases import figures, reliability
from cogstruct.report.results import Results, title
from cogstruct.report.style import overlaid, short
from cogstruct.spaces.volume.image import Volume

DPI = 150  # at which a picture of scale 1 keeps its pixels
# In those pixels, from the top of a panel.
TOP, BOTTOM, HEIGHT, HEADING = 52, 52 + 2 * slices.SIDE, 342, 50
CORTEX, SLICES, MARGIN = 2 * cortex.WIDTH, 3 * slices.SIDE, 15


def map_sheet(results: Results, model: str, kind: str) -> Figure:
    found = [
        each._replace(caption=short(each.caption, 76) + reliability(each.row))
        for each in panels(results, model, kind)
    ]
    return sheet(found, results.heading(model, kind))


def support(results: Results) -> Figure:
    return sheet(support_panels(results), "Where 90% of the squared weights lie (descriptive)")


def support_panels(results: Results) -> list[Panel]:
    """Of each model, the fewest voxels that hold 90% of its squared weights."""
    found = []
    for model in results.models:
        [weights] = read_maps(results, results.shown(model, results.weights_kind(model)))
        squares = np.sort(weights.data.ravel() ** 2)[::-1]
        last = np.searchsorted(np.cumsum(squares), 0.9 * squares.sum())
        kept = weights._replace(data=weights.data * (weights.data**2 >= squares[last]))
        if isinstance(weights, Volume):
            cells = f"voxels of {abs(weights.affine[0, 0]):.3g} mm"
        else:
            cells = "grayordinates" if len(weights.sites.layout.voxels) else "vertices"
        caption = f"{title(model)}: {np.count_nonzero(kept.data):,} {cells}"
        found.append(panel(results, kept, 0, 1)._replace(caption=caption))
    return found


def sheet(found: Sequence[Panel], heading: str) -> Figure:
    """Each map on its own scale."""
    columns = 1 if len(found) < 4 else 2 if len(found) <= 12 else 3
    step = 2 * MARGIN + SLICES + CORTEX
    width, height = columns * step, HEADING + -(-len(found) // columns) * HEIGHT
    figure = Figure((width / DPI, height / DPI), dpi=DPI * len(found[0].slices) / (BOTTOM - TOP))
    axes = figure.add_axes((0, 0, 1, 1))
    for index, each in enumerate(found):
        _draw(axes, each, index % columns * step + MARGIN, HEADING + index // columns * HEIGHT)
    axes.text(width / 2, HEADING / 2, heading, ha="center", va="center", fontsize=9)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure


def _draw(axes: Axes, found: Panel, x: float, y: float) -> None:
    def picture(pixels: np.ndarray, left: float, width: float, top: float, bottom: float) -> None:
        extent = x + left, x + left + width, y + bottom, y + top
        axes.imshow(pixels, extent=extent, interpolation="none", aspect="auto")

    def label(across: float, down: float, text: str, ha: str = "center", size: float = 6.5) -> None:
        axes.text(x + across, y + down, text, ha=ha, va="center", size=size)

    label(0, 18, found.caption, ha="left", size=min(8.5, 560 / max(len(found.caption), 1)))
    if found.cortex is not None:
        picture(found.cortex, 0, CORTEX, TOP, BOTTOM)
        label(6, TOP + 8, "L")
        label(CORTEX - 6, TOP + 8, "R")
    picture(found.slices, CORTEX, SLICES, TOP, BOTTOM)
    for index, cut in enumerate(found.cuts):
        label(CORTEX + (index % 3 + 0.5) * slices.SIDE, BOTTOM + 10 if index > 2 else TOP - 7, cut)
    label(CORTEX + slices.SIDE + 10, TOP + 14, "L")
    if found.peak:
        shares = np.linspace(-1 if found.is_signed else 0, 1, 200)
        bar = overlaid(np.full(200, 200), shares, found.floor)[None].astype(np.uint8)
        picture(bar, 40, CORTEX - 80, BOTTOM + 6, BOTTOM + 18)
        for share in dict.fromkeys([shares[0], 0, 1]):
            at = 40 + (CORTEX - 80) * (share - shares[0]) / np.ptp(shares)
            label(at, BOTTOM + 30, figures(share * found.peak))
