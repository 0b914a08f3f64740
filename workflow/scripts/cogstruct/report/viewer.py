"""The data behind the page's brain viewer."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt

from cogstruct.data.atlas import atlas_for
from cogstruct.report.maps import Drawn, anatomy, cropped, in_voxels, read_maps
from cogstruct.report.panels import colour_limit, floor_of
from cogstruct.report.phrases import map_name
from cogstruct.report.results import Results
from cogstruct.report.style import COLOUR_TABLE
from cogstruct.spaces.volume.grid import Grid, common_grid
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.peaks import INSIDE
from cogstruct.spaces.volume.resample import nearest, resample

ROOM = 6_000_000  # characters for all maps, so that the page can be mailed
CELLS = 96  # along the anatomy's longest side: about 2 mm in MNI space


def viewer_data(results: Results) -> dict[str, Any]:
    """Every map is listed. Those that find no room, the least featured, have no values."""
    whole, room, groups = anatomy(results), ROOM, []
    grid = Grid(whole.data.shape, whole.affine)
    grid = grid.at(np.max(grid.spacing * grid.shape) / CELLS)
    for model, kind in results.map_kinds(every=True):
        rows = results.rows("maps", model=model, kind=kind)
        values, maps, floor = read_maps(results, rows), [], floor_of(kind)
        for row in rows.to_dict("records"):
            peaks = results.peaks_of(row)[[*"xyz", "peak", "region"]].to_numpy().tolist()
            maps.append({"name": map_name(results, row, mirrored=False), "peaks": peaks})
            if room > 0:
                maps[-1] |= _levels(next(values), floor)
                room -= len(maps[-1]["bytes"])
        heading, file = results.heading(model, kind), rows["file"].iloc[0]
        groups.append(
            {"id": f"{model}_{kind}", "title": heading, "file": file, "floor": floor, "maps": maps}
        )
    greys = resample(whole, grid, 0.0) * (nearest(whole, grid) > 0)
    return {
        "anatomy": _packed(greys.astype(np.uint8), grid.affine),
        "atlas": _regions(results),
        "colours": COLOUR_TABLE.tolist(),
        "groups": groups,
    }


def _levels(drawn: Drawn, floor: float) -> dict[str, Any]:
    """As signed bytes of its peak."""
    volume, peak = cropped(in_voxels(drawn)), float(np.abs(drawn.data).max())
    levels = np.round(127 * volume.data / (peak or 1)).astype(np.int8)
    return _packed(levels, volume.affine) | {"peak": peak, "limit": colour_limit(drawn.data, floor)}


def _regions(results: Results) -> dict[str, Any] | None:
    config = results.config
    # A CIFTI file's parcels have names of their own, which no other atlas should contradict.
    if (results.mesh and results.unit == "parcel") or not (
        atlas := atlas_for(results.in_mni, config.atlas, config.atlas_labels)
    ):
        return None
    data, affine = cropped(atlas.regions, round(atlas.nearby))
    grid = common_grid([(data.shape, affine)]).no_finer_than(1)
    regions = nearest(Volume(data, affine), grid).round().astype(np.int32)
    gaps, closest = distance_transform_edt(regions == 0, grid.spacing, return_indices=True)
    codes = (2 * regions[*closest] + (gaps > INSIDE)) * (gaps <= atlas.nearby)
    codes, places = np.unique_inverse(codes)
    names = [atlas.name_of(code // 2, bool(code % 2)) if code else "" for code in codes.tolist()]
    return _packed(places.astype("<u2"), grid.affine) | {"names": names}


def _packed(data: np.ndarray, affine: np.ndarray) -> dict[str, Any]:
    return {
        "shape": data.shape,
        "origin": affine[:3, 3].tolist(),
        "step": np.diag(affine)[:3].tolist(),
        "bytes": b64encode(zlib.compress(data.tobytes())).decode(),
    }
