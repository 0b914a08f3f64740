"""Topics, weights and significant voxels as files, with an index and a table of peaks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.models.reliability import RELIABLE
from cogstruct.spaces.volume.peaks import Atlas, coordinates
from cogstruct.stats.map_set import MapSet

TESTED = {  # the kinds of map that hold an error rate, and their status
    "significant": "family-wise p ≤ 0.05",
    "unadjusted": "family-wise p ≤ 0.05, not adjusted for lesion volume",
}
DESCRIPTIVE_PEAKS = 8
TRUST_COLUMNS = ["sign", "probability", "gain", "p_value", "supported", "stability"]
PEAK_COLUMNS = ["model", "kind", "volume", "name", "status", *"xyz", "peak"]
WHOLE_NUMBERS = ["vertex", "volume_mm3", "area_mm2"]


def write_maps(folder: Path, map_sets: Sequence[MapSet]) -> None:
    """The mask is the last set's, as fine as any. Weights on another grid get one of their own."""
    masks = {"mask": (fine := map_sets[-1].space)}
    for found in map_sets:
        for kind, maps in found.maps.items():
            found.space.write(maps, folder, f"{found.model}_{kind}", found.names)
        if "weights" in found.maps and found.space.voxel_size != fine.voxel_size:
            masks[f"{found.model}_mask"] = found.space
    for stem, space in masks.items():
        if space.paints:
            space.write_mask(folder, stem)


def index_table(map_sets: Sequence[MapSet], has_signal: bool) -> pd.DataFrame:
    """Without signal no topic is reliable: the brain's networks come back under any labels."""
    rows = []
    for found, entry, _ in _each_map(map_sets):
        reliability = found.reliability.get(entry["kind"])
        file = found.space.file_name(f"{found.model}_{entry['kind']}")
        rows.append({"file": file, **entry, "reliability": np.nan, "reliable": None})
        if reliability is not None:
            r = reliability[entry["volume"]]
            is_reliable = r >= RELIABLE and (has_signal or entry["kind"] != "topics")
            rows[-1] |= {"reliability": r, "reliable": int(is_reliable)}
    return pd.DataFrame(rows).astype({"reliable": "Int64"})


def peak_table(map_sets: Sequence[MapSet], atlas: Atlas | None) -> pd.DataFrame:
    """Every significant cluster; of descriptive maps, the largest peaks above half the maximum.

    Of two opposite maps, a cluster is listed under the one in which it is positive.
    """
    rows = []
    for found, entry, values in _each_map(map_sets):
        kind = entry["kind"]
        if kind not in TESTED and kind not in found.reliability:
            continue
        threshold = 0 if kind in TESTED else np.abs(values).max() / 2
        if _has_opposite(found.maps[kind], entry["volume"]):
            values = values.clip(0)
        clusters = found.space.peaks(values, threshold, atlas)
        for number, cluster in enumerate(clusters[: DESCRIPTIVE_PEAKS if threshold else None], 1):
            for rank, peak in enumerate([cluster, *cluster["subpeaks"]]):
                rows.append(entry | peak | {"cluster": number, "subpeak": rank})
    space = map_sets[0].space
    columns = [*PEAK_COLUMNS, *space.extent_columns, "region", *space.site_columns]
    return _with_whole_numbers(pd.DataFrame(rows, columns=[*columns, "cluster", "subpeak"]))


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
                *coordinates(centre).values(),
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
    return _with_whole_numbers(table.astype({"supported": int}))


def _with_whole_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Where some rows have none, pandas would make floats of the others."""
    return table.astype(dict.fromkeys(table.columns.intersection(WHOLE_NUMBERS), "Int64"))


def _has_opposite(maps: np.ndarray, volume: int) -> bool:
    """As the maps of two classes do, which lie side by side."""
    if len(maps) % 2:
        return False
    return np.abs(maps[volume] + maps[volume ^ 1]).max() < 1e-3 * np.abs(maps[volume]).max()


def _each_map(map_sets: Sequence[MapSet]) -> Iterator[tuple[MapSet, dict[str, Any], np.ndarray]]:
    for found in map_sets:
        for kind, maps in found.maps.items():
            status = TESTED.get(kind, "descriptive")
            for volume, (name, values) in enumerate(zip(found.names, maps, strict=True)):
                entry = {"model": found.model, "kind": kind, "volume": volume, "name": name}
                yield found, entry | {"status": status}, values
