"""The data behind the page's brain viewer."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np

from cogstruct.report.glass import anatomy
from cogstruct.report.maps import in_voxels, shown_maps
from cogstruct.report.results import Results, title

MAX_VOXELS = 40_000_000  # over all maps, so that a fine grid cannot make the page too large to open


def viewer_data(results: Results) -> dict[str, Any]:
    leading = (results.featured(), results.region_model, "outcome")
    kinds = sorted(results.map_kinds(), key=lambda pair: pair[0] not in leading)
    groups: list[dict[str, Any]] = []
    n_voxels = 0
    for model, kind in kinds:
        volumes = list(map(in_voxels, shown_maps(results, model, kind)))
        data, affine = np.array([volume.data for volume in volumes]), volumes[0].affine
        if groups and (n_voxels := n_voxels + data.size) > MAX_VOXELS:
            continue
        rows = results.shown(model, kind)
        heading = f"{title(model)}: {results.kind_title(kind)} ({rows['status'].iloc[0]})"
        groups.append({"title": heading, "names": list(rows["name"])} | _packed(data, affine))
    return {"anatomy": _packed(anatomy().data[None], anatomy().affine), "groups": groups}


def _packed(maps: np.ndarray, affine: np.ndarray) -> dict[str, Any]:
    """Each map as signed bytes of its own peak, deflated."""
    peaks = np.abs(maps).max(axis=(1, 2, 3), keepdims=True)
    levels = np.round(127 * maps / np.where(peaks > 0, peaks, 1)).astype(np.int8)
    return {
        "shape": maps.shape[1:],
        "origin": affine[:3, 3].tolist(),
        "step": np.diag(affine)[:3].tolist(),
        "peaks": peaks.ravel().tolist(),
        "bytes": b64encode(zlib.compress(levels.tobytes())).decode(),
    }
