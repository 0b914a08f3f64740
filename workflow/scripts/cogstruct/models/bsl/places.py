"""Where a cluster may lie, how wide it may be, and how the maps respond to it."""

from itertools import chain

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from cogstruct.spaces.lattice import Lattice

WIDTHS = (0.65, 1.05, 1.7)  # in usual widths
SPACING, REACH = 0.85, 4.3  # in widths


def usual_width(lattice: Lattice) -> float:
    """A cluster's expected SD in voxels: a fifteenth of the mask's side, at any resolution."""
    n_axes = max(1, sum(n > 1 for n in lattice.shape))
    return max(len(lattice.points) ** (1 / n_axes) / 15, 0.7)


class Places:
    """Round Gaussians of each width, about a width apart, or at every voxel.

    Every width is equally likely, and its places in proportion to the power of their responses:
    no cluster is looked for where the maps hardly vary. That prior is a cluster's cost.
    Heights are such that a typical response to ``values`` (voxels × rows) has a ``power`` of 1.
    """

    def __init__(self, lattice: Lattice, values: np.ndarray, damping: np.ndarray) -> None:
        widths = usual_width(lattice) * np.array(WIDTHS)
        voxels = [
            np.unique(lattice.points // max(round(SPACING * width), 1), axis=0, return_index=True)[
                1
            ]
            for width in widths
        ]
        counts = np.array([len(each) for each in voxels])
        self.lattice, self.kinds = lattice, np.repeat(np.arange(len(WIDTHS)), counts)
        self.centres, self.widths = lattice.points[np.concatenate(voxels)], widths[self.kinds]
        self._tree = KDTree(lattice.points)
        self.radii = usual_width(lattice) + self.widths  # of the region that each stands for
        self.responses = np.vstack(
            [lattice.blur(values, width)[kept] for width, kept in zip(widths, voxels, strict=True)]
        )
        power = self.power(damping) + 1e-12
        totals = np.bincount(self.kinds, power)[self.kinds]
        self.log_prior = np.log(power / totals / len(WIDTHS), dtype=np.float32)
        self.heights = np.sqrt(counts[self.kinds] / totals)
        self.responses *= self.heights[:, None].astype(np.float32)

    def power(self, damping: np.ndarray) -> np.ndarray:
        return np.einsum("pn,pn,n->p", self.responses, self.responses, damping.astype(np.float32))

    def near(self, place: int) -> np.ndarray:
        return cdist(self.centres[[place]], self.centres)[0] < self.radii[place]

    def weights(self, places: list[int]) -> sparse.csr_array:
        """Places × voxels."""
        near = self._tree.query_ball_point(self.centres[places], REACH * self.widths[places])
        rows = np.repeat(np.arange(len(places)), [len(each) for each in near])
        voxels, of = np.fromiter(chain(*near), int), np.array(places, int)[rows]
        squared = np.sum((self.lattice.points[voxels] - self.centres[of]) ** 2, axis=1)
        weights = self.heights[of] * np.exp(-squared / (2 * self.widths[of] ** 2))
        shape = len(places), len(self.lattice.points)
        return sparse.csr_array((weights, (rows, voxels)), shape, np.float32)
