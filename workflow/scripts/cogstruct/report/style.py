"""One look for every figure: print sizes, and colours that survive colour blindness."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font

# matplotlib ships it, so figures are the same anywhere.
FONT, FONT_FILE = "DejaVu Sans", Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")
SIMULATED = "Simulated data"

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
_PALETTE = np.r_[COLOUR_TABLE, np.arange(256).repeat(3).reshape(-1, 3)].astype(
    np.uint8
)  # and greys
STYLE: dict[Any, Any] = {
    "font.family": FONT,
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


def short(name: str, limit: int = 40) -> str:
    """Keeps both ends, since long names often differ only at one."""
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - limit // 2 :]}"


def is_legible(name: str) -> bool:
    return all(map(_font().get_char_index, map(ord, name)))


def room_for(names: list[str]) -> float:
    """Inches that the longest name takes."""
    return 0.075 * max(len(short(name)) for name in names)


def overlaid(greys: np.ndarray, shares: np.ndarray, floor: float) -> np.ndarray:
    """RGB: the colours of values, as shares of their map's peak, where they pass ``floor``."""
    levels = np.rint(127 * shares.clip(-1, 1)).astype(np.int16) + 127
    entries = np.where(np.abs(shares) > floor, levels, greys.astype(np.int16) + len(COLOUR_TABLE))
    return _PALETTE.take(entries, axis=0)


@cache
def _font() -> FT2Font:
    return FT2Font(str(FONT_FILE))
