"""One look for every figure: print sizes, and colours that survive colour blindness."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

# Okabe and Ito's palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = "os^DvP*X<>ph"
BLUE, GREY = COLOURS[0], "#666666"
# For the levels -127 to 127 of a brain map: cool and warm, and lighter towards either peak.
_STOPS = {
    -127: (150, 255, 255),
    -64: (0, 120, 255),
    -1: (0, 0, 130),
    1: (130, 0, 0),
    64: (250, 60, 0),
    127: (255, 245, 60),
}
COLOUR_TABLE = np.transpose(
    [np.interp(range(-127, 128), [*_STOPS], part) for part in zip(*_STOPS.values(), strict=True)]
).astype(np.uint8)
STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # matplotlib ships it, so figures are the same anywhere
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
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
    figure.savefig(f"{stem}.png", dpi=max(figure.dpi, 150), pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")  # laid out already
    figure.savefig(f"{stem}.svg", metadata={"Date": None})


def overlaid(greys: np.ndarray, shares: np.ndarray, floor: float) -> np.ndarray:
    """RGB: the colours of values, as shares of their map's peak, where they pass ``floor``."""
    colours = COLOUR_TABLE[np.rint(127 * shares.clip(-1, 1)).astype(int) + 127]
    return np.where((np.abs(shares) > floor)[..., None], colours, greys[..., None])
