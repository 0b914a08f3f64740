"""K = X C Xᵀ and its gradient, without ever forming C."""

from collections.abc import Callable
from math import prod

import numpy as np

from cogstruct.models.bsl.prior import Prior
from cogstruct.models.bsl.smoothness import correlations
from cogstruct.spaces.lattice import Lattice, along_axes

# Takes the gradient in K to the gradient in the prior's theta.
Pullback = Callable[[np.ndarray], np.ndarray]


class Kernel:
    """Works in the precision of ``values`` (maps × voxels), and returns float64."""

    def __init__(self, values: np.ndarray, lattice: Lattice) -> None:
        self.lattice = lattice
        self.values = np.ascontiguousarray(values.T)
        self.box = lattice.fill(self.values)
        self.gram = (values @ values.T).astype(float)

    def __call__(self, prior: Prior) -> tuple[np.ndarray, Pullback]:
        kernel, pullback = (self._white if prior.is_white else self._structured)(prior)
        # Rounding must not leave an eigenvalue below 0.
        kernel.flat[:: len(kernel) + 1] += (
            100 * np.finfo(self.box.dtype).eps * kernel.diagonal().mean()
        )
        return kernel, pullback

    def _white(self, prior: Prior) -> tuple[np.ndarray, Pullback]:
        def pullback(slope: np.ndarray) -> np.ndarray:
            by_nugget = np.vdot(slope, self.gram)
            return prior.gradient(by_nugget, np.array([by_nugget]), 0 * prior.lengths)

        return (prior.nugget + prior.variance[0]) * self.gram, pullback

    def _structured(self, prior: Prior) -> tuple[np.ndarray, Pullback]:
        n_maps, dtype = len(self.gram), self.box.dtype
        axes = correlations(self.lattice.shape, prior.lengths)
        roots, slopes = zip(*(_root(*axis, dtype) for axis in axes), strict=True)
        scale = np.sqrt(prior.variance)
        scaled = self.box * self.lattice.fill(scale[:, None].astype(dtype))
        features = along_axes(scaled, [root.T for root in roots])
        flat = features.reshape(-1, n_maps)

        def pullback(slope: np.ndarray) -> np.ndarray:
            pulled = (flat @ slope.astype(dtype)).reshape(features.shape)
            by_scale = 2 * np.vecdot(along_axes(pulled, roots), self.box).ravel()
            by_length = [np.vdot(_pairs(pulled, features, i), s) for i, s in enumerate(slopes)]
            by_variance = by_scale[self.lattice.cells] / (2 * scale)
            return prior.gradient(np.vdot(slope, self.gram), by_variance, np.array(by_length))

        return prior.nugget * self.gram + flat.T @ flat, pullback


def _root(matrix: np.ndarray, slope: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """R with R Rᵀ = matrix, and D with R D Rᵀ = slope.

    R leaves out the frequencies that smoothing brings down to rounding error, often most of them.
    """
    power, vectors = np.linalg.eigh(matrix)
    keep = power > 100 * np.finfo(dtype).eps * power[-1]
    root, inverse = vectors[:, keep] * np.sqrt(power[keep]), vectors[:, keep] / np.sqrt(power[keep])
    return root, inverse.T @ slope @ inverse


def _pairs(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
    """The inner product of each slice of ``first`` along ``axis`` with each of ``second``."""
    shape = (prod(first.shape[:axis]), first.shape[axis], -1)
    return (first.reshape(shape) @ second.reshape(shape).mT).sum(axis=0, dtype=float)
