"""A saved model: the grid, the fitted estimator, and what it needs to judge a new map."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cogstruct import archive
from cogstruct.data.features import read_features
from cogstruct.data.images import read_volume
from cogstruct.errors import InputError
from cogstruct.evaluation.responses import Z_95, respond, with_uncertainty
from cogstruct.novelty import Novelty
from cogstruct.space.grid import Grid
from cogstruct.space.mask import FULL, coverage
from cogstruct.space.resample import resample

# Raise this, and migrate older files in ``load``, when a field or a fitted attribute changes.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Decoder:
    model: str
    estimator: Any
    spread: float | None  # temperature or error SD; None if the estimator gives its own
    novelty: Novelty
    topic_names: list[str]
    zeros: str
    mask: np.ndarray | None
    affine: np.ndarray | None
    feature_names: list[str]  # in place of mask and affine

    def save(self, path: str | Path) -> None:
        archive.save(path, {"format_version": FORMAT_VERSION, "decoder": vars(self)})

    @classmethod
    def load(cls, path: str | Path) -> "Decoder":
        if not Path(path).is_file():
            raise InputError(f"{path}: no such file. Give a file from a run's models folder.")
        try:
            version = archive.load(path, "format_version")
            if version <= FORMAT_VERSION:
                return cls(**archive.load(path, "decoder"))
        except Exception as error:  # zip, numpy and JSON each fail in their own ways
            raise InputError(
                f"{path} is damaged, or is not a cogstruct model ({type(error).__name__}). "
                "Copy it again, or rerun the workflow."
            ) from error
        raise InputError(
            f"{path} has format version {version}, newer than this cogstruct reads "
            f"({FORMAT_VERSION}). Upgrade cogstruct."
        )

    def decode_file(self, path: str | Path, dof: float | None = None) -> list[dict[str, Any]]:
        """A row for an image, or for each row of a feature table."""
        if self.mask is None or self.affine is None:
            names, rows = read_features(path, self.feature_names)
            return [
                {"image": name} | self.decode(row) for name, row in zip(names, rows, strict=True)
            ]
        volume, grid = read_volume(path, dof=dof), Grid(self.mask.shape, self.affine)
        covered = np.mean(coverage(volume, [grid], self.zeros)[0][self.mask] > FULL / 4)
        return [
            {"image": str(path)} | self.decode(resample(volume, grid)[self.mask], float(covered))
        ]

    def decode(self, values: np.ndarray, covered: float = 1.0) -> dict[str, Any]:
        """One map at a time, so that no batch can change its answer."""
        values, classes = values[None], getattr(self.estimator, "classes_", None)
        response = respond(self.estimator, values, classes, calibrated=self.spread is None)
        answer = {key: rows[0] for key, rows in with_uncertainty(response, self.spread).items()}
        row = {"predicted": answer["predicted"].item()}
        if classes is None:
            reach = Z_95 * answer["sd"]
            row |= {
                "sd": answer["sd"],
                "low": row["predicted"] - reach,
                "high": row["predicted"] + reach,
            }
        else:
            row |= _columns("p_", classes, answer["probabilities"])
        if self.topic_names:
            names = [name.removeprefix("topic ") for name in self.topic_names]
            row |= _columns("topic_", names, self.estimator.transform(values)[0])
        if len(concepts := getattr(self.estimator, "concept_names_", ())):
            row |= _columns("concept_", concepts, self.estimator.predict_concepts(values)[0])
        return row | {"flags": "; ".join(self.novelty.flags(values, covered))}


def _columns(prefix: str, names: Any, values: np.ndarray) -> dict[str, float]:
    return {f"{prefix}{name}": float(value) for name, value in zip(names, values, strict=True)}
