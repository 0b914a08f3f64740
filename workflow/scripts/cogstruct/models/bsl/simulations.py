"""The two simulations of Park et al.: three classes of 2-D images, and regression in 3-D."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

IMAGE = (20, 20)
PUBLISHED_CENTRES = (((3, 15), (15, 3)), ((3, 3), (15, 15)), ((7, 7), (13, 13)))
VOLUME = (22, 27, 22)
BEST_R2 = 0.8


class Sample(NamedTuple):
    values: np.ndarray  # maps × voxels
    outcome: np.ndarray


def class_weights(centres: ArrayLike = PUBLISHED_CENTRES) -> np.ndarray:
    """Classes × pixels, from classes × blobs × (row, column)."""
    offsets = np.argwhere(np.ones(IMAGE)) - np.asarray(centres)[:, :, None]
    return np.exp(-np.sum(offsets**2, axis=-1) / 4).sum(axis=1)


def labelled_images(weights: np.ndarray, n: int, rng: np.random.Generator) -> Sample:
    """White noise, labelled by the class that responds most."""
    values = rng.standard_normal((n, weights.shape[1]))
    return Sample(values, (values @ weights.T).argmax(axis=1))


def blob_weights(mask: np.ndarray, n_blobs: int, rng: np.random.Generator) -> np.ndarray:
    """Blobs of either sign, anywhere in the mask, with SDs of 1.5 to 2.5 voxels along each axis."""
    points = np.argwhere(mask)
    offsets = (points - rng.choice(points, n_blobs)[:, None]) / rng.uniform(
        1.5, 2.5, (n_blobs, 1, 3)
    )
    return rng.choice([-1, 1], n_blobs) @ np.exp(-np.sum(offsets**2, axis=-1) / 2)


def smooth_maps(weights: np.ndarray, mask: np.ndarray, n: int, rng: np.random.Generator) -> Sample:
    """Smooth noise, with a target of which the weights explain ``BEST_R2``."""
    noise = rng.standard_normal((n, *mask.shape), np.float32)
    values = gaussian_filter(noise, 1, mode="wrap", axes=(1, 2, 3))[:, mask]
    values /= values.std()
    signal = values @ weights
    return Sample(values, signal + rng.normal(0, signal.std() * np.sqrt(1 / BEST_R2 - 1), n))
