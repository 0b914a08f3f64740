"""Where a cluster may lie, how wide it may be, and how the maps respond to it."""

from typing import Any

import numpy as np
from scipy import sparse

from cogstruct.spaces.geometry import Geometry

WIDTHS = (0.65, 1.05, 1.7)  # in usual widths
SPACING = 0.85  # in widths


class Places:
    """Round Gaussians of each width, about a width apart, or at every voxel.

    Every width is equally likely, and its places in proportion to the power of their responses:
    no cluster is looked for where the maps hardly vary. That prior is a cluster's cost.
    Heights are such that a typical response to ``values`` (voxels × rows) has a ``power`` of 1.
    """

    def __init__(self, geometry: Geometry, values: np.ndarray, damping: np.ndarray) -> None:
        widths = geometry.usual_width * np.array(WIDTHS)
        cells = [geometry.spaced(SPACING * width) for width in widths]
        counts = np.array([len(each) for each in cells])
        self.geometry, self.kinds = geometry, np.repeat(np.arange(len(WIDTHS)), counts)
        self.cells, self.widths = np.concatenate(cells), widths[self.kinds]
        self.radii = geometry.usual_width + self.widths  # of the region that each stands for
        self.responses = np.vstack(
            [geometry.blur_at(values, *spread) for spread in zip(widths, cells, strict=True)]
        )
        power = self.power(damping) + 1e-12
        totals = np.bincount(self.kinds, power)[self.kinds]
        self.log_prior = np.log(power / totals / len(WIDTHS), dtype=np.float32)
        self.heights = np.sqrt(counts[self.kinds] / totals)
        self.responses *= self.heights[:, None].astype(np.float32)

    def power(self, damping: np.ndarray) -> np.ndarray:
        return np.einsum("pn,pn,n->p", self.responses, self.responses, damping.astype(np.float32))

    def closeness(self, places: Any, others: Any = slice(None)) -> np.ndarray:
        """1 at the centre of each of ``places``, falling to 0 at its radius."""
        radii = self.radii[places, None]
        distances = self.geometry.distances(self.cells[places], self.cells[others], radii.max())
        return np.maximum(1 - (distances / radii) ** 2, 0)

    def near(self, place: int) -> np.ndarray:
        return self.closeness([place])[0] > 0

    def weights(self, places: list[int]) -> sparse.csr_array:
        """Places × voxels."""
        bumps = self.geometry.bumps(self.cells[places], self.widths[places])
        return sparse.csr_array(bumps * self.heights[places, None], dtype=np.float32)
