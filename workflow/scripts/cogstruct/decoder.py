"""A saved model: the grid, the fitted estimator, and what it needs to judge a new map."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cogstruct import archive
from cogstruct.data.features import read_features
from cogstruct.data.image_names import locate
from cogstruct.data.images import ImageFile
from cogstruct.data.listing import Entry
from cogstruct.data.measures import measure_alone
from cogstruct.data.standard import Standard
from cogstruct.data.volume import Volume
from cogstruct.errors import InputError
from cogstruct.evaluation.responses import Z_95, respond, with_uncertainty
from cogstruct.novelty import Novelty
from cogstruct.space.grid import Grid
from cogstruct.space.mask import FULL
from cogstruct.space.regridding import Regridding
from cogstruct.units import Units

# Raise this, and migrate older files in ``load``, when a field or a fitted attribute changes.
FORMAT_VERSION = 2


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
    units: Units | None  # of the features
    given_mask: tuple[np.ndarray, np.ndarray] | None  # the user's, and its affine
    standard: dict[str, Any]  # the fields of a Standard

    def save(self, path: str | Path) -> None:
        archive.save(path, {"format_version": FORMAT_VERSION, "decoder": vars(self)})

    @classmethod
    def load(cls, path: str | Path) -> "Decoder":
        if not Path(path).is_file():
            raise InputError(f"{path}: no such file. Give a file from a run's models folder.")
        try:
            version = archive.load(path, "format_version")
            if version <= FORMAT_VERSION:
                fields = archive.load(path, "decoder")
                return cls(**(_from_format_1(fields) if version == 1 else fields))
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
        """A row for each volume of an image, or for each row of a feature table."""
        if self.mask is None:
            names, rows = read_features(path, self.feature_names)
            return [
                {"image": name} | self.decode(row) for name, row in zip(names, rows, strict=True)
            ]
        location, picked = locate(Path(), str(path))
        with ImageFile(location) as file:
            if picked is None and file.n_volumes > 1:
                volumes = {f"{path}[{volume}]": volume for volume in range(file.n_volumes)}
            else:
                volumes = {str(path): file.pick(picked)}
            answers = [
                self._decode_volume(Entry(0, "", name, path=location, volume=volume, dof=dof), file)
                for name, volume in volumes.items()
            ]
            file.check_whole()
        return answers

    def _decode_volume(self, entry: Entry, file: ImageFile) -> dict[str, Any]:
        assert self.mask is not None and self.affine is not None
        measures, volume = measure_alone(entry, file)
        flags = Standard(**self.standard).flags(measures, self.zeros)
        given = Volume(*self.given_mask) if self.given_mask else None
        regridding = Regridding([Grid(self.mask.shape, self.affine)], given)
        covered = np.mean(regridding.cover(volume, self.zeros)[0][self.mask] > FULL / 4)
        row = self.decode(regridding.values(volume)[0][self.mask], float(covered))
        return (
            {"image": entry.image}
            | row
            | {"flags": "; ".join(filter(None, [*flags, row["flags"]]))}
        )

    def decode(self, values: np.ndarray, covered: float = 1.0) -> dict[str, Any]:
        """One map at a time, so that no batch can change its answer."""
        values, classes = values[None], getattr(self.estimator, "classes_", None)
        # Flags see a feature's whole value, and the model only what lies within its limits.
        flags = self.novelty.flags(values / self.units.sd_ if self.units else values, covered)
        values = self.units.transform(values) if self.units else values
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
        return row | {"flags": "; ".join(flags)}


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """What format 2 added, set so that it changes no answer."""
    fields["novelty"].means_, fields["novelty"].least_lead_ = np.empty(0), 0.0
    if fields["model"] == "bsl" and hasattr(fields["estimator"], "classes_"):
        fields["estimator"].bias_ = np.zeros(len(fields["estimator"].classes_))
    return fields | {"units": None, "given_mask": None, "standard": {}}


def _columns(prefix: str, names: Any, values: np.ndarray) -> dict[str, float]:
    return {f"{prefix}{name}": float(value) for name, value in zip(names, values, strict=True)}
