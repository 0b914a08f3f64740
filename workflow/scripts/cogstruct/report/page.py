"""report.html: one page that needs no network."""

import re
from base64 import b64encode
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from cogstruct.models.registry import MODELS
from cogstruct.report import phrases, story
from cogstruct.report.brains import support_panels
from cogstruct.report.comparisons import comparison
from cogstruct.report.design_findings import uncontrolled
from cogstruct.report.findings import findings, has_signal, opening
from cogstruct.report.methods import methods
from cogstruct.report.panels import Panel, panels
from cogstruct.report.results import Results
from cogstruct.report.sheet import embedded
from cogstruct.report.style import COLOUR_TABLE
from cogstruct.report.titles import METRIC_TITLES, title
from cogstruct.report.viewer import viewer_data

FOLDED = 8  # maps of a kind that is not featured
PHRASES = (
    "number",
    "gap",
    "site",
    "place",
    "decimal",
    "figures",
    "counted",
    "reliability",
    "standing",
)


def render(results: Results, figures: Path) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {name: getattr(phrases, name) for name in PHRASES} | {
        "model": title,
        "prose": phrases.in_prose,
        "metric": METRIC_TITLES.get,
        "map_name": partial(phrases.map_name, results),
        "comparison": partial(comparison, results),
        "records": lambda table: table.to_dict("records"),
    }
    viewer = viewer_data(results) if results.paints else None

    @cache
    def pictures(model: str, kind: str) -> list[Panel]:
        is_drawn = results.paints and (model, kind) in results.map_kinds()
        most = None if results.is_featured(model, kind) else FOLDED
        return list(map(_encoded, panels(results, model, kind, most))) if is_drawn else []

    environment.globals |= {
        "results": results,
        "chart": partial(_chart, figures),
        "panels": pictures,
        "support": lambda: list(map(_encoded, support_panels(results))),
        "viewable": _viewable(viewer),
        "story": story,
        "MODELS": MODELS,
    }
    return environment.get_template("page.html").render(
        opening=opening(results),
        findings=findings(results),
        has_signal=has_signal(results),
        uncontrolled=uncontrolled(results),
        cards=_cards(results),
        methods=methods(results),
        colours=[
            f"rgb({r} {g} {b})"
            for r, g, b in COLOUR_TABLE[[*range(0, 127, 18), *range(128, 255, 18)]]
        ],
        viewer=viewer,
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
        peaks = results.peaks_of(card).sort_values("peak", key=abs, ascending=False, kind="stable")
        card["peaks"] = peaks.head(6).to_dict("records")
    return sorted(cards, key=lambda card: -card["reliability"])


def _viewable(viewer: dict[str, Any] | None) -> set[str]:
    groups = viewer["groups"] if viewer else []
    return {f"{g['id']}/{i}" for g in groups for i, each in enumerate(g["maps"]) if "bytes" in each}


def _chart(folder: Path, name: str) -> dict[str, Any] | None:
    """With its width in points, below which its labels would shrink."""
    if not (file := folder / f"{name}.svg").exists():
        return None
    width = re.search(rb'width="([\d.]+)pt"', svg := file.read_bytes())
    assert width
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    return {"source": source, "width": round(float(width[1]))}


def _encoded(panel: Panel) -> Any:
    def webp(pixels: np.ndarray) -> Any:
        return embedded(Image.fromarray(pixels), "webp", quality=70, method=2)

    cortex = None if panel.cortex is None else webp(panel.cortex)
    return panel._replace(cortex=cortex, slices=webp(panel.slices))
