"""One hemisphere's triangles."""

from functools import cached_property
from typing import Self

import numpy as np

from cogstruct.archive import record


@record("mesh")
class Mesh:
    points: np.ndarray  # vertices × 3, in mm
    triangles: np.ndarray
    wall: np.ndarray  # true on the medial wall
    inflated: np.ndarray  # the points as they are drawn

    @cached_property
    def pairs(self) -> np.ndarray:
        """2 × edges."""
        return self._ends(np.unique(self._sides()))

    @cached_property
    def areas(self) -> np.ndarray:
        """Each vertex has a third of each of its triangles."""
        first, second, third = self.points[self.triangles.T].astype(float)
        areas = np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2
        return np.bincount(self.triangles.ravel(), areas.repeat(3) / 3, len(self.points))

    def subdivided(self) -> Self:
        """With a vertex amid each edge, numbered as FreeSurfer numbers its icosahedra."""
        sides, first, which = np.unique(self._sides(), return_index=True, return_inverse=True)
        order = first.argsort()
        ends = self._ends(sides[order])
        (a, b, c), (ca, bc, ab) = self.triangles.T, len(self.points) + order.argsort()[which].T
        others = np.transpose([ca, bc, c, ab, bc, ca, ab, b, bc]).reshape(-1, 3)
        return type(self)(
            np.r_[self.points, self.points[ends].mean(axis=0)],
            np.r_[np.c_[a, ab, ca], others],
            np.r_[self.wall, self.wall[ends].all(axis=0)],
            np.r_[self.inflated, self.inflated[ends].mean(axis=0)],
        )

    def _sides(self) -> np.ndarray:
        """Of each triangle abc: a number for ca, bc and ab, which its neighbour has too."""
        ends = np.sort(self.triangles[:, [[2, 0], [1, 2], [0, 1]]].astype(np.int64))
        return ends @ [len(self.points), 1]

    def _ends(self, sides: np.ndarray) -> np.ndarray:
        return np.array(np.divmod(sides, len(self.points)))
