"""report.html: one page that needs no network."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.image import imread, imsave

from cogstruct.models.registry import MODELS
from cogstruct.report.brains import sheet
from cogstruct.report.design_findings import uncontrolled
from cogstruct.report.findings import findings, has_signal
from cogstruct.report.maps import shown_maps
from cogstruct.report.methods import methods
from cogstruct.report.phrases import gap, in_prose, number, site
from cogstruct.report.results import METRIC_TITLES, Results, title
from cogstruct.report.style import STYLE
from cogstruct.report.viewer import viewer_data

HEAVY = 100_000  # bytes of SVG, past which the page takes a figure's pixels


def render(results: Results, figures: Path) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "model": title,
        "prose": in_prose,
        "metric": METRIC_TITLES.get,
        "number": number,
        "gap": gap,
        "site": site,
        "records": lambda table: table.to_dict("records"),
    }
    environment.globals |= {
        "results": results,
        "figures": {path.stem: _figure(path) for path in figures.glob("*.svg")},
        "MODELS": MODELS,
    }
    return environment.get_template("page.html").render(
        findings=findings(results),
        has_signal=has_signal(results),
        uncontrolled=uncontrolled(results),
        cards=_cards(results),
        methods=methods(results),
        viewer=viewer_data(results) if results.paints else None,
    )


def _cards(results: Results) -> list[dict[str, Any]]:
    """One per topic of the featured model, the most reliable first."""
    if not (model := results.featured()):
        return []
    cards = results.rows("maps", model=model, kind="topics").to_dict("records")
    for card in cards:
        topic = {"model": model, "volume": card["volume"]}
        for kind in ("class", "concept"):
            loadings = results.rows("loadings", kind=kind, **topic).nlargest(4, "loading")
            slight = loadings["loading"].between(-0.005 if kind == "class" else -np.inf, 0.005)
            card[kind] = loadings[~slight].to_dict("records")
        card["suggestions"] = results.suggestions(model, card["volume"])
        card["peaks"] = results.rows("peaks", **topic).head(3).to_dict("records")
    if results.paints:
        with matplotlib.rc_context(STYLE):
            for card, volume in zip(cards, shown_maps(results, model, "topics"), strict=True):
                sheet([volume], [""]).savefig(picture := BytesIO(), format="webp")
                card["picture"] = _embedded(picture.getvalue(), "webp")
    return sorted(cards, key=lambda card: -card["reliability"])


def _figure(svg: Path) -> str:
    if svg.stat().st_size < HEAVY:
        return _embedded(svg.read_bytes(), "svg+xml")
    imsave(picture := BytesIO(), imread(svg.with_suffix(".png")), format="webp")
    return _embedded(picture.getvalue(), "webp")


def _embedded(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"
