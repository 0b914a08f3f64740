from base64 import b64decode
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from cogstruct.report.sheet import Sheet


@pytest.mark.parametrize("scale", [1, 2])
def test_both_files_hold_a_picture_unchanged_at_its_place_and_text_as_text(tmp_path, scale):
    pixels = np.random.default_rng(0).integers(256, size=(10 * scale, 20 * scale, 3), dtype="u1")
    sheet, caption = Sheet(400, 100, scale), '<script>"a" & $b$'
    sheet.picture(pixels, 30, 5)
    sheet.label(caption, 100, 50, 8, "start")
    sheet.save(tmp_path / "sheet", simulated=True)

    png = np.asarray(Image.open(tmp_path / "sheet.png"))
    assert np.array_equal(png[5 * scale : 15 * scale, 30 * scale : 50 * scale], pixels)
    inked = np.flatnonzero((png[40 * scale : 60 * scale] < 128).any(axis=(0, 2)))
    assert 100 <= inked.min() / scale < 105

    svg = ElementTree.parse(tmp_path / "sheet.svg")
    assert [text.text for text in svg.findall("{*}text")] == [caption, "Simulated data"]
    image = svg.find("{*}image").attrib
    assert [float(image[key]) for key in ("x", "y", "width", "height")] == [30, 5, 20, 10]
    data = image["{http://www.w3.org/1999/xlink}href"].partition(",")[2]
    assert np.array_equal(Image.open(BytesIO(b64decode(data))), pixels)
