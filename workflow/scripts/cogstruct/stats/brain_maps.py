"""Topics, weights and significant voxels as files, with an index and a table of peaks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.models.reliability import RELIABLE
from cogstruct.spaces.volume.peaks import Atlas
from cogstruct.stats.map_set import MapSet

DESCRIPTIVE_PEAKS = 8
TRUST_COLUMNS = ["sign", "probability", "gain", "p_value", "supported", "stability"]
PEAK_COLUMNS = ["model", "kind", "volume", "name", "status", *"xyz", "peak"]


def write_maps(folder: Path, map_sets: Sequence[MapSet]) -> None:
    """The mask is the first set's. A model at another voxel size gets one of its own."""
    masks = {"mask": (first := map_sets[0].space)}
    for found in map_sets:
        for kind, maps in found.maps.items():
            found.space.write(maps, folder, f"{found.model}_{kind}", found.names)
        if found.reliability and found.space.voxel_size != first.voxel_size:
            masks[f"{found.model}_mask"] = found.space
    for stem, space in masks.items():
        if space.paints:
            space.write_mask(folder, stem)


def index_table(map_sets: Sequence[MapSet]) -> pd.DataFrame:
    rows = []
    for found, entry, _ in _each_map(map_sets):
        reliability = found.reliability.get(entry["kind"])
        file = found.space.file_name(f"{found.model}_{entry['kind']}")
        rows.append({"file": file, **entry, "reliability": np.nan, "reliable": None})
        if reliability is not None:
            r = reliability[entry["volume"]]
            rows[-1] |= {"reliability": r, "reliable": int(r >= RELIABLE)}
    return pd.DataFrame(rows).astype({"reliable": "Int64"})


def peak_table(map_sets: Sequence[MapSet], atlas: Atlas | None) -> pd.DataFrame:
    """Every significant cluster; of descriptive maps, the largest peaks above half the maximum."""
    rows = []
    for found, entry, values in _each_map(map_sets):
        if entry["kind"] == "significant":
            rows += [entry | peak for peak in found.space.peaks(values, 0, atlas)]
        elif entry["kind"] in found.reliability:
            peaks = found.space.peaks(values, np.abs(values).max() / 2, atlas)
            rows += [entry | peak for peak in peaks[:DESCRIPTIVE_PEAKS]]
    space = map_sets[0].space
    columns = [*PEAK_COLUMNS, *space.extent_columns, "region", *space.site_columns]
    return _with_whole_vertices(pd.DataFrame(rows, columns=columns))


def cluster_table(found: MapSet, atlas: Atlas | None) -> pd.DataFrame:
    """The Gaussian clusters of a prior, in millimetres."""
    rows = []
    for cluster in found.clusters:
        centre, covariance, names = found.space.place(cluster.centre, cluster.covariance, atlas)
        shape = (*np.sqrt(covariance.diagonal()), *covariance[np.triu_indices(3, 1)])
        trust = (getattr(cluster, column) for column in TRUST_COLUMNS)
        rows.append(
            (
                found.names[cluster.output],
                *centre,
                *shape,
                cluster.weight,
                cluster.share,
                names["region"],
                *trust,
                *map(names.get, found.space.site_columns),
            )
        )
    shape_columns = ["sd_x", "sd_y", "sd_z", "cov_xy", "cov_xz", "cov_yz"]
    columns = ["name", *"xyz", *shape_columns, "weight", "share", "region", *TRUST_COLUMNS]
    table = pd.DataFrame(rows, columns=[*columns, *found.space.site_columns])
    return _with_whole_vertices(table.astype({"supported": int}))


def _with_whole_vertices(table: pd.DataFrame) -> pd.DataFrame:
    """A voxel has none, and pandas would then write the others as 12.0."""
    return table.astype(dict.fromkeys(table.columns.intersection(["vertex"]), "Int64"))


def _each_map(map_sets: Sequence[MapSet]) -> Iterator[tuple[MapSet, dict[str, Any], np.ndarray]]:
    for found in map_sets:
        for kind, maps in found.maps.items():
            status = "family-wise p ≤ 0.05" if kind == "significant" else "descriptive"
            for volume, (name, values) in enumerate(zip(found.names, maps, strict=True)):
                entry = {"model": found.model, "kind": kind, "volume": volume, "name": name}
                yield found, entry | {"status": status}, values
