"""The prior on one weight map, C = nugget · I + S Bᴴ G B S, and its hyperparameters.

S² is a floor plus Gaussian clusters. The nugget and the floor are the diffuse part: with them
alone, the model is ridge regression with a smoothness prior.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cogstruct.spaces.lattice import Lattice

# SDs of the normal priors on log smoothness, on a cluster's log widths and on its shears.
LENGTH_SD, WIDTH_SD, SHEAR_SD = 1.0, 0.5, 0.3
LOG_VARIANCES = (-20.0, 16.0)
NO_SMOOTHNESS = np.log(1e-4)


def usual_width(lattice: Lattice) -> float:
    """A cluster's expected SD in voxels: a fifteenth of the mask's side, at any resolution."""
    n_axes = max(1, sum(n > 1 for n in lattice.shape))
    return max(len(lattice.points) ** (1 / n_axes) / 15, 0.7)


@dataclass(frozen=True, eq=False)
class Prior:
    """``theta`` holds log nugget, log floor, each axis's log length, and then the clusters.

    A cluster is its log weight, its centre (in usual widths), its log widths and its shears.
    """

    lattice: Lattice
    theta: np.ndarray
    smooth: bool = True

    @classmethod
    def diffuse(cls, lattice: Lattice, nugget: float, floor: float, smooth: bool) -> "Prior":
        log_length = np.log(2 * usual_width(lattice)) if smooth else NO_SMOOTHNESS
        theta = np.r_[np.log([nugget, floor]), np.full(len(lattice.shape), log_length)]
        return cls(lattice, theta, smooth)

    @property
    def nugget(self) -> float:
        return np.exp(self.theta[0])

    @property
    def lengths(self) -> np.ndarray:
        return np.exp(self.theta[2 : 2 + self._n_axes])

    @property
    def clusters(self) -> np.ndarray:
        n = self._n_axes
        return self.theta[2 + n :].reshape(-1, 1 + 2 * n + n * (n - 1) // 2)

    @property
    def is_white(self) -> bool:
        return not self.smooth and not len(self.clusters)

    @cached_property
    def blobs(self) -> np.ndarray:
        """Clusters × voxels."""
        blobs = [
            np.exp(log_weight - np.sum((offsets @ shear) ** 2, axis=1) / 2)
            for log_weight, offsets, _, shear in self._frames()
        ]
        return np.reshape(blobs, (-1, len(self.lattice.points)))

    @cached_property
    def variance(self) -> np.ndarray:
        """S² at each voxel."""
        return np.exp(self.theta[1]) + self.blobs.sum(axis=0)

    def muted(self, factor: float) -> "Prior":
        """With the diffuse part scaled by ``factor``."""
        return replace(self, theta=np.r_[self.theta[:2] + np.log(factor), self.theta[2:]])

    def with_cluster(self, weight: float, centre: np.ndarray, width: float) -> "Prior":
        cluster = np.zeros(self.clusters.shape[1])
        known = np.r_[np.log(weight), centre / self._width, np.full(len(centre), np.log(width))]
        cluster[: len(known)] = known
        return replace(self, theta=np.r_[self.theta, cluster])

    def without_clusters(self, indices: list[int]) -> "Prior":
        kept = np.delete(self.clusters, indices, axis=0).ravel()
        return replace(self, theta=np.r_[self.theta[: 2 + self._n_axes], kept])

    def shapes(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each cluster's centre and covariance, in the mask's own indices."""
        for cluster, (_, _, widths, shear) in zip(self.clusters, self._frames(), strict=True):
            factor = shear / widths[:, None]
            centre = cluster[1 : 1 + self._n_axes] * self._width + self.lattice.origin
            yield centre, np.linalg.inv(factor @ factor.T)

    def gradient(self, nugget: float, variance: np.ndarray, log_lengths: np.ndarray) -> np.ndarray:
        """The gradient in ``theta``, from those in the nugget, S² and the log lengths."""
        parts = [nugget * self.nugget, variance.sum() * np.exp(self.theta[1]), *log_lengths]
        for blob, (_, offsets, widths, shear) in zip(self.blobs, self._frames(), strict=True):
            pull, sheared = variance * blob, offsets @ shear
            inward = pull[:, None] * sheared @ shear.T
            shears = -(pull * offsets.T @ sheared)[np.triu_indices(self._n_axes, 1)]
            centre = inward.sum(axis=0) / widths * self._width
            parts += [pull.sum(), *centre, *np.sum(inward * offsets, axis=0), *shears]
        return np.array(parts)

    def log_density(self) -> tuple[float, np.ndarray]:
        """The log prior on ``theta``, up to a constant, and its gradient."""
        n, log_width = self._n_axes, np.log(self._width)
        means = self._laid_out(0, log_width + np.log(2), [0] * n, log_width, 0)
        precisions = self._laid_out(
            0, self.smooth / LENGTH_SD**2, [0] * n, WIDTH_SD**-2, SHEAR_SD**-2
        )
        slope = precisions * (means - self.theta)
        return float(slope @ (self.theta - means) / 2), slope

    def bounds(self) -> np.ndarray:
        """Parameters × (low, high). Centres stay inside the grid."""
        shape, longest = np.array(self.lattice.shape), np.log(max(self.lattice.shape) + 1)
        shortest, longest_length = (np.log(0.3), longest) if self.smooth else (NO_SMOOTHNESS,) * 2
        low = self._laid_out(LOG_VARIANCES[0], shortest, 0 * shape, np.log(0.3), -3)
        high = self._laid_out(
            LOG_VARIANCES[1], longest_length, (shape - 1) / self._width, longest, 3
        )
        return np.column_stack([low, high])

    @property
    def _n_axes(self) -> int:
        return len(self.lattice.shape)

    @property
    def _width(self) -> float:
        return usual_width(self.lattice)

    def _frames(self) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
        """Each cluster's log weight, the voxels' offsets in widths, the widths, and the shear."""
        n = self._n_axes
        for cluster in self.clusters:
            centre, log_widths, shears = np.split(cluster[1:], [n, 2 * n])
            widths, shear = np.exp(log_widths), np.eye(n)
            shear[np.triu_indices(n, 1)] = shears
            yield cluster[0], (self.lattice.points - centre * self._width) / widths, widths, shear

    def _laid_out(
        self, variance: float, length: float, centre: ArrayLike, width: float, shear: float
    ) -> np.ndarray:
        """A value for each kind of parameter, in the order of ``theta``."""
        n = self._n_axes
        cluster = np.r_[variance, centre, [width] * n, [shear] * (n * (n - 1) // 2)]
        return np.r_[variance, variance, [length] * n, np.tile(cluster, len(self.clusters))]
