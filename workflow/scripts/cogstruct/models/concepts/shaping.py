"""Smooth, symmetric and sparse topics."""

from typing import NamedTuple

import numpy as np

from cogstruct.spaces.lattice import Lattice


class Strengths(NamedTuple):
    smoothness: float = 0.0  # the SD in voxels of a blur within each hemisphere
    symmetry: float = 0.0  # the share of the difference between hemispheres that is removed
    sparsity: float = 0.0  # a threshold, in robust SDs of the topic


GRID = {"smoothness": (0.45, 0.7, 1.2), "sparsity": (0.5, 1.0, 2.0, 3.0), "symmetry": (0.4, 0.8)}


class Shaper:
    """``midline`` is an index along the mask's first axis; by default, the mask's centre."""

    def __init__(self, mask: np.ndarray | None, n_voxels: int, midline: float | None) -> None:
        self.lattice = lattice = Lattice(mask, n_voxels)
        middle = lattice.points[:, 0].mean() if midline is None else midline - lattice.origin[0]
        steps = np.arange(lattice.shape[0])
        across = np.maximum(1 - np.abs(2 * middle - steps[:, None] - steps), 0)
        self.mirror = [across, *map(np.eye, lattice.shape[1:])]
        self.same_side = np.outer(steps - middle, steps - middle) >= 0

    def __call__(self, topics: np.ndarray, strengths: Strengths) -> np.ndarray:
        # The last column measures how much of each neighbourhood lies in the mask.
        if strengths.smoothness:
            across, *others = self.lattice.bells(strengths.smoothness)
            sums = self.lattice.convolve(_with_ones(topics), [across * self.same_side, *others]).T
            topics = sums[:-1] / sums[-1]
        if strengths.symmetry:
            sums = self.lattice.convolve(_with_ones(topics), self.mirror).T
            topics = topics + strengths.symmetry / 2 * (sums[:-1] - sums[-1] * topics)
        if strengths.sparsity:
            # The non-negative garrote, which unlike a soft threshold leaves peaks their height.
            sd = np.median(np.abs(topics), axis=1, keepdims=True) / 0.6745
            cut = np.minimum(strengths.sparsity * sd, np.abs(topics).max(axis=1, keepdims=True) / 2)
            topics = topics * np.maximum(1 - cut**2 / (topics**2 + 1e-30), 0)
        return topics


def _with_ones(topics: np.ndarray) -> np.ndarray:
    return np.vstack([topics, np.ones_like(topics[:1])]).T
