"""A run's brain maps, read back from the files that its users get."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogstruct.data.images.opening import open_maps
from cogstruct.data.meshes import sites_of
from cogstruct.report.results import Results
from cogstruct.spaces.surface.sites import Sites
from cogstruct.spaces.volume.image import Volume

_sites = lru_cache(maxsize=1)(sites_of)


class OnCortex(NamedTuple):
    data: np.ndarray
    sites: Sites


Drawn = Volume | OnCortex


def shown_maps(results: Results, model: str, kind: str) -> list[Drawn]:
    rows, mesh = results.shown(model, kind), tuple(results.config.mesh or ())
    with open_maps(results.maps / rows["file"].iloc[0]) as file:
        found = {i: file.placed(file.read_raw(i)) for i in sorted(rows["volume"])}
    return [
        one if isinstance(one, Volume) else OnCortex(one.data, _sites(one.layout, mesh, ("",)))
        for one in map(found.__getitem__, rows["volume"])
    ]


def in_voxels(drawn: Drawn) -> Volume:
    return drawn if isinstance(drawn, Volume) else drawn.sites.in_voxels(drawn.data)
