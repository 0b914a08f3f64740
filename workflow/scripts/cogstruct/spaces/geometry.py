"""What a model may ask about which columns are neighbours. Lengths are in cells."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

REACH = 4.3  # SDs beyond which a Gaussian is zero


class Geometry:
    """``values`` are cells × columns, and ``cells`` are indices."""

    @property
    def n_cells(self) -> int:
        raise NotImplementedError

    @property
    def usual_width(self) -> float:
        """A cluster's expected SD: about 8 mm in a whole brain, at any resolution."""
        raise NotImplementedError

    def blur(self, values: np.ndarray, sd: float) -> np.ndarray:
        """Each cell's sum of ``values`` under a Gaussian of height 1."""
        raise NotImplementedError

    def blur_at(self, values: np.ndarray, sd: float, cells: np.ndarray) -> np.ndarray:
        return self.blur(values, sd)[cells]

    def blur_each_side(self, values: np.ndarray, sd: float) -> np.ndarray:
        """Nothing crosses the midline."""
        return self.blur(values, sd)

    def mirrored(self, values: np.ndarray) -> np.ndarray:
        """Zero where the other side has no cell."""
        raise NotImplementedError

    def correlated(self, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Times a correlation matrix that falls off as a Gaussian with these SDs."""
        raise NotImplementedError

    def spaced(self, step: float) -> np.ndarray:
        """Cells that are about this far apart."""
        raise NotImplementedError

    def distances(self, cells: Sequence[int], others: np.ndarray, limit: float) -> np.ndarray:
        """Those past ``limit`` may be infinite."""
        raise NotImplementedError

    def bumps(self, cells: np.ndarray, sds: np.ndarray) -> sparse.coo_array:
        """A row for each of ``cells``: a Gaussian of height 1 around it."""
        rows, columns, squared = self._pairs(cells, REACH * sds)
        heights = np.exp(-squared / (2 * sds[rows] ** 2))
        return sparse.coo_array((heights, (rows, columns)), (len(cells), self.n_cells))

    def moments(
        self, cells: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Their centre and covariance and, if centres are no coordinates, each cell's distance."""
        raise NotImplementedError

    def _pairs(
        self, cells: np.ndarray, limits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions in ``cells``, the cells within their limits, and the squared distances."""
        raise NotImplementedError


Mask = np.ndarray | Geometry | None  # as the estimators take it
