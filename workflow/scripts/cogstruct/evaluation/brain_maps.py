"""Topics, weights and significant voxels as files, with an index and a table of peaks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine

from cogstruct.data.volume import Volume
from cogstruct.evaluation.reliability import RELIABLE
from cogstruct.space.nifti import to_image, unmask
from cogstruct.space.peaks import Atlas, clusters
from cogstruct.tables import write_table

# One model's maps: model, maps and reliability (by kind), names, columns, mask and affine.
MapSet = dict[str, Any]
DESCRIPTIVE_PEAKS = 8
PEAK_COLUMNS = [
    "model",
    "kind",
    "volume",
    "name",
    "status",
    "x",
    "y",
    "z",
    "peak",
    "volume_mm3",
    "region",
]


def write_maps(folder: Path, map_sets: Sequence[MapSet], features: list[str]) -> None:
    for found in map_sets:
        for kind, maps in found["maps"].items():
            path = folder / _file_name(found, kind)
            if found["mask"] is None:
                table = pd.DataFrame(maps.T, columns=[f"volume_{i}" for i in range(len(maps))])
                table.insert(0, "name", np.array(features)[found["columns"]])
                write_table(path, table)
            else:
                values = maps[0] if len(maps) == 1 else maps
                to_image(unmask(values, found["mask"]), found["affine"]).to_filename(path)
    if (mask := map_sets[0]["mask"]) is not None:
        to_image(mask, map_sets[0]["affine"]).to_filename(folder / "mask.nii.gz")


def index_table(map_sets: Sequence[MapSet]) -> pd.DataFrame:
    rows = []
    for found, entry, _ in _each_map(map_sets):
        reliability = found["reliability"].get(entry["kind"])
        rows.append({"file": _file_name(found, entry["kind"]), **entry, "reliability": np.nan})
        if reliability is not None:
            r = reliability[entry["volume"]]
            rows[-1] |= {"reliability": r, "reliable": int(r >= RELIABLE)}
    return pd.DataFrame(rows).astype({"reliable": "Int64"})


def peak_table(map_sets: Sequence[MapSet], atlas: Atlas | None) -> pd.DataFrame:
    """Every significant cluster; of descriptive maps, the largest peaks above half the maximum."""
    rows = []
    for found, entry, values in _each_map(map_sets):
        if found["mask"] is None or entry["kind"] not in (
            "topics",
            "weights",
            "patterns",
            "significant",
        ):
            continue
        volume = Volume(unmask(values, found["mask"]), found["affine"])
        if entry["kind"] == "significant":
            peaks = list(clusters(volume, 0, atlas))
        else:
            peaks = list(clusters(volume, np.abs(values).max() / 2, atlas))[:DESCRIPTIVE_PEAKS]
        rows += [entry | peak for peak in peaks]
    return pd.DataFrame(rows, columns=PEAK_COLUMNS)


def cluster_table(found: MapSet, atlas: Atlas | None) -> pd.DataFrame:
    """The Gaussian clusters of BSL's prior, in millimetres."""
    rows, steps = [], found["affine"][:3, :3]
    for cluster in found["clusters"]:
        centre = apply_affine(found["affine"], cluster["centre"])
        covariance = steps @ cluster["covariance"] @ steps.T
        region = atlas.name_at(centre, abs(steps).max() / 2) if atlas else ""
        shape = (*np.sqrt(covariance.diagonal()), *covariance[np.triu_indices(3, 1)])
        rows.append(
            (
                found["names"][cluster["output"]],
                *centre,
                *shape,
                cluster["weight"],
                cluster["share"],
                region,
            )
        )
    shape_columns = ["sd_x", "sd_y", "sd_z", "cov_xy", "cov_xz", "cov_yz"]
    return pd.DataFrame(rows, columns=["name", *"xyz", *shape_columns, "weight", "share", "region"])


def _each_map(map_sets: Sequence[MapSet]) -> Iterator[tuple[MapSet, dict[str, Any], np.ndarray]]:
    for found in map_sets:
        for kind, maps in found["maps"].items():
            status = "family-wise p ≤ 0.05" if kind == "significant" else "descriptive"
            for volume, (name, values) in enumerate(zip(found["names"], maps, strict=True)):
                entry = {"model": found["model"], "kind": kind, "volume": volume, "name": name}
                yield found, entry | {"status": status}, values


def _file_name(found: MapSet, kind: str) -> str:
    return f"{found['model']}_{kind}.{'tsv' if found['mask'] is None else 'nii.gz'}"
