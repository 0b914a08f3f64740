"""Smooth, symmetric and sparse topics."""

from typing import NamedTuple

import numpy as np

from cogstruct.spaces.geometry import Mask
from cogstruct.spaces.lattice import geometry_of


class Strengths(NamedTuple):
    smoothness: float = 0.0  # the SD in voxels of a blur within each hemisphere
    symmetry: float = 0.0  # the share of the difference between hemispheres that is removed
    sparsity: float = 0.0  # a threshold, in robust SDs of the topic


GRID = {"smoothness": (0.45, 0.7, 1.2), "sparsity": (0.5, 1.0, 2.0, 3.0), "symmetry": (0.4, 0.8)}


class Shaper:
    def __init__(self, mask: Mask, n_voxels: int, midline: float | None) -> None:
        self.geometry = geometry_of(mask, n_voxels, midline)

    def __call__(self, topics: np.ndarray, strengths: Strengths) -> np.ndarray:
        # The last column measures how much of each neighbourhood lies in the mask.
        if strengths.smoothness:
            sums = self.geometry.blur_each_side(_with_ones(topics), strengths.smoothness).T
            topics = sums[:-1] / sums[-1]
        if strengths.symmetry:
            sums = self.geometry.mirrored(_with_ones(topics)).T
            topics = topics + strengths.symmetry / 2 * (sums[:-1] - sums[-1] * topics)
        if strengths.sparsity:
            # The non-negative garrote, which unlike a soft threshold leaves peaks their height.
            sd = np.median(np.abs(topics), axis=1, keepdims=True) / 0.6745
            cut = np.minimum(strengths.sparsity * sd, np.abs(topics).max(axis=1, keepdims=True) / 2)
            topics = topics * np.maximum(1 - cut**2 / (topics**2 + 1e-30), 0)
        return topics


def _with_ones(topics: np.ndarray) -> np.ndarray:
    return np.vstack([topics, np.ones_like(topics[:1])]).T
