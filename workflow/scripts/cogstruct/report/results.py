"""A run's tables and maps, as the figures and the page read them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from nibabel import Nifti1Image

from cogstruct.config.workflow import Config
from cogstruct.models.registry import MODELS
from cogstruct.report.style import is_legible
from cogstruct.stats.metrics import BY_TOPICS
from cogstruct.tables import read_table
from cogstruct.validation.protocol import PROTOCOLS

METRIC_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "calibration_error": "Calibration error",
    "r2": "R²",
    "mse": "MSE",
    "coverage": "Coverage of 95% intervals",
}
KIND_TITLES = {
    "patterns": "activation patterns",
    "weights_per_sd": "weights per SD of each {unit}",
    "weight_sd": "posterior SD of the weights",
    "prior_variance": "prior variance of the clusters",
    "significant": "significant {unit}s",
}
SUGGESTED = 4
NAMES = ("label", "truth", "predicted", "name")


def title(model: str) -> str:
    return MODELS[model].title if model in MODELS else model[:1].upper() + model[1:]


class Results:
    def __init__(self, tables: Sequence[str], maps: str, provenance: str) -> None:
        self.tables = {Path(path).stem: read_table(path) for path in tables}
        self.maps = Path(maps)
        self.run = json.loads(Path(provenance).read_text(encoding="utf-8"))
        self.config = Config.model_validate(self.run["config"])
        self.name = Path(str(self.config.outdir)).resolve().name
        self.models: list[str] = self.config.models or []
        self.topic_models = [name for name in self.models if MODELS[name].topics]
        self.region_model = next((name for name in self.models if MODELS[name].regions), None)
        self.concept_model = next((m for m in self.models if MODELS[m].uses_ontology), None)
        self.protocol = PROTOCOLS[self.config.protocol]
        self.has_ontology = self.run["has_ontology"]
        self.paints, self.unit = self.run["paints"], self.run["unit"]
        self.resampled = self.run["resampler"] is not None
        self.classifies = self.run["outcome"] == "label"
        column = self.run["column"]
        self.outcome = f"the {column}" if column.lower() in ("label", "target") else column
        unequal = self.classifies and self.tables["inputs"]["label"].value_counts().nunique() > 1
        # With equal classes the two accuracies are one.
        self.metric = "balanced_accuracy" if unequal else "accuracy" if self.classifies else "r2"
        self.metric_name = METRIC_TITLES[self.metric].lower() if self.classifies else "R²"
        names = {column, *self.tables["inputs"].get("label", ()), *self.tables["maps"]["name"]}
        illegible = sorted(name for name in names if not is_legible(name))
        self.key = {name: f"#{number}" for number, name in enumerate(illegible, 1)}

    def with_numbers(self) -> "Results":
        """For figures: each name that their font cannot draw gives way to its number in ``key``."""
        numbered = copy(self)
        numbered.tables = {
            name: table.replace({column: self.key for column in NAMES if column in table})
            for name, table in self.tables.items()
        }
        numbered.run = self.run | {"column": self.key.get(self.run["column"], self.run["column"])}
        return numbered if self.key else self

    def rows(self, table: str, **equal: object) -> pd.DataFrame:
        rows = self.tables[table]
        for column, value in equal.items():
            rows = rows[rows[column] == value]
        return rows

    def headline(self, metric: str | None = None) -> pd.DataFrame:
        """A row per model, at the topic counts that validation picked."""
        rows = self.rows("scores", n_topics="selected", metric=metric or self.metric)
        return rows.set_index("model", drop=False)

    def featured(self) -> str | None:
        """The topic model that gets a card per topic: the most accurate."""
        return (
            str(self.headline()["value"][self.topic_models].idxmax()) if self.topic_models else None
        )

    def by_topics(self, metric: str | None = None) -> pd.DataFrame:
        """The topic models' scores, without any remainder."""
        metric = metric or self.metric
        alone, whole = (self.rows("scores", metric=name) for name in (BY_TOPICS + metric, metric))
        rows = pd.concat([alone, whole]).drop_duplicates(["model", "n_topics"]).sort_index()
        return rows[rows["model"].isin(self.topic_models)]

    def has_remainder(self, model: str) -> bool:
        return bool(self.config.options(model).get("remainder"))

    def grids(self) -> dict[tuple[int, float], list[str]]:
        """The count and size of the voxels of fits to all maps, and the models that have them."""
        found = defaultdict(list)
        for model in self.models:
            size = self.rows("fits", model=model, fold="all")["voxel_size"].item()
            count = self.rows("voxel_size", fold="all", voxel_size=size)["n_voxels"].iloc[0]
            found[count, size].append(model)
        return found

    def suggestions(self, model: str, volume: int) -> list[dict[str, Any]]:
        """The literature's leading concepts for a map, with their flags."""
        rows = self.rows("names", model=model, volume=volume)
        return rows.head(SUGGESTED).to_dict("records")

    def volumes(self, model: str, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """Maps × x × y × z, and the affine."""
        image = Nifti1Image.from_filename(self.maps / f"{model}_{kind}.nii.gz")
        data = image.get_fdata(dtype=np.float32).reshape(*image.shape[:3], -1)
        return np.moveaxis(data, -1, 0), image.affine

    def kind_title(self, kind: str) -> str:
        return KIND_TITLES.get(kind, kind.replace("_", " ")).format(unit=self.unit)

    def map_kinds(self) -> list[tuple[str, str]]:
        """Those to show."""
        pairs = self.tables["maps"][["model", "kind"]].drop_duplicates()
        return [
            (model, kind)
            for model, kind in pairs.itertuples(index=False)
            if kind != "weights" or self.weights_kind(model) == kind
        ]

    def weights_kind(self, model: str) -> str:
        """Where voxels were scaled, the quiet ones would dominate a picture of plain weights."""
        scaled = len(self.rows("maps", model=model, kind="weights_per_sd"))
        return "weights_per_sd" if scaled else "weights"
