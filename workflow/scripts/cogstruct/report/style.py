"""One look for every figure: print sizes, and colours that survive colour blindness."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

# Okabe and Ito's palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = "os^DvP*X<>ph"
BLUE, GREY = COLOURS[0], "#666666"
COLOUR_MAP = "RdBu_r"
STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # matplotlib ships it, so figures are the same anywhere
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.hashsalt": "cogstruct",
    "text.parse_math": False,  # a label with dollars is text
}


def look(index: int) -> dict[str, Any]:
    """The two cycles have coprime lengths, so 84 classes each get a pair of their own."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def short(name: str, limit: int = 40) -> str:
    """Keeps both ends, since long names often differ only at one."""
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - limit // 2 :]}"


def is_legible(name: str) -> bool:
    return all(map(get_font(findfont("DejaVu Sans")).get_char_index, map(ord, name)))


def room_for(names: list[str]) -> float:
    """Inches that the longest name takes."""
    return 0.075 * max(len(short(name)) for name in names)


def save(figure: Figure, stem: Path, simulated: bool) -> None:
    """As PNG and as SVG."""
    if simulated:
        figure.text(0.995, 0.003, "Simulated data", ha="right", va="bottom", fontsize=6)
    figure.savefig(f"{stem}.png")
    figure.set_layout_engine("none")  # laid out already
    figure.savefig(f"{stem}.svg", metadata={"Date": None})


def colours(shares: np.ndarray, floor: float) -> np.ndarray:
    """RGBA for values as shares of their map's peak. Those up to ``floor`` are clear."""
    return colormaps[COLOUR_MAP](np.ma.masked_where(np.abs(shares) <= floor, (shares + 1) / 2))
