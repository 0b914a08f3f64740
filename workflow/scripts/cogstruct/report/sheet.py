"""Pictures and labels at given places, as PNG and SVG.

matplotlib would resample each picture and typeset each label twice, which takes five times as long.
"""

from base64 import b64encode
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cogstruct.report.style import FONT, FONT_FILE, SIMULATED

DPI = 150  # at a scale of 1
ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}  # SVG's, and Pillow's
QUICK: dict[str, Any] = {"format": "png", "compress_level": 2}


class Sheet:
    """Places are in pixels at a scale of 1, from the top left. Type is in points."""

    def __init__(self, width: int, height: int, scale: int) -> None:
        self.width, self.height, self.scale = width, height, scale
        self.image = Image.new("RGB", (scale * width, scale * height), "white")
        self.svg = Element(
            "svg",
            {"xmlns:xlink": "http://www.w3.org/1999/xlink", "font-family": f"{FONT}, sans-serif"},
            xmlns="http://www.w3.org/2000/svg",
            width=f"{72 * width / DPI:g}pt",
            height=f"{72 * height / DPI:g}pt",
            viewBox=f"0 0 {width} {height}",
        )
        self._pictures: list[tuple[Element, Image.Image]] = []
        self._add("rect", width=width, height=height, fill="white")

    def picture(self, pixels: np.ndarray, x: int, y: int) -> None:
        """``pixels`` are RGB, at the sheet's scale."""
        self.image.paste(picture := Image.fromarray(pixels), (self.scale * x, self.scale * y))
        width, height = (side / self.scale for side in picture.size)
        element = self._add("image", x=x, y=y, width=width, height=height)
        self._pictures.append((element, picture))
        element.set("style", "image-rendering:crisp-edges;image-rendering:pixelated")

    def label(self, text: str, x: float, y: float, size: float, anchor: str = "middle") -> None:
        size, scale = size * DPI / 72, self.scale
        ImageDraw.Draw(self.image).text(
            (scale * x, scale * y), text, "black", _font(scale * size), ANCHORS[anchor]
        )
        baseline = y + 0.35 * size
        self._add(
            "text", x=x, y=f"{baseline:g}", font_size=f"{size:g}", text_anchor=anchor
        ).text = text

    def save(self, stem: Path, simulated: bool) -> None:
        if simulated:
            self.label(SIMULATED, self.width - 6, self.height - 10, 6, "end")
        self.image.save(f"{stem}.png", dpi=(self.scale * DPI,) * 2, **QUICK)
        for element, picture in self._pictures:
            element.set("xlink:href", embedded(picture, **QUICK))
        ElementTree(self.svg).write(f"{stem}.svg", "utf-8", xml_declaration=True)

    def _add(self, tag: str, **values: Any) -> Element:
        attributes = {name.replace("_", "-"): str(value) for name, value in values.items()}
        return SubElement(self.svg, tag, attributes)


def embedded(picture: Image.Image, format: str, **options: Any) -> str:
    picture.save(file := BytesIO(), format, **options)
    return f"data:image/{format};base64,{b64encode(file.getvalue()).decode()}"


@cache
def _font(size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FILE, size, layout_engine=ImageFont.Layout.BASIC)
