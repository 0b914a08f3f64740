"""Bringing voxels and maps to one scale."""

import numpy as np


def unit(maps: np.ndarray) -> np.ndarray:
    """Each row at length 1, or left at 0. scikit-learn's takes a second to import."""
    lengths = np.linalg.norm(maps, axis=1, keepdims=True)
    return maps / np.where(lengths > 0, lengths, 1)


def shares(amounts: np.ndarray) -> np.ndarray:
    """Rows scaled to sum to 1. An empty map gets equal shares."""
    amounts = amounts + 1e-12
    return amounts / amounts.sum(axis=1, keepdims=True)


def map_scalings(is_sparse: bool) -> tuple[str, ...]:
    """The ways to scale a single map that are worth trying. Lesions also get their roots."""
    return ("none", "maps", "roots") if is_sparse else ("none", "maps")


def rescaled(maps: np.ndarray, scaling: str) -> np.ndarray:
    """Each map as it is, at unit norm, or as its root at unit norm."""
    if scaling == "roots":
        return unit(np.copysign(np.sqrt(np.abs(maps)), maps))
    return unit(maps) if scaling == "maps" else maps


def floored(scales: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """A voxel that barely varies in training would otherwise swamp a new map."""
    return np.maximum(scales, 0.1 * scales.mean() + margin)


def standardised(maps: np.ndarray) -> np.ndarray:
    return unit(maps - maps.mean(axis=1, keepdims=True))


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each row of ``first`` with each of ``second``."""
    return standardised(first) @ standardised(second).T


class Scaler:
    """Centre, scale as ``scaling`` says, and bring the mean squared norm of a map to 1.

    The last step lets one grid of penalties serve any units and any number of voxels.
    """

    def __init__(self, values: np.ndarray, scaling: str) -> None:
        self.of_maps, self.of_voxels = scaling.removesuffix("+voxels"), "voxels" in scaling
        values = rescaled(values, self.of_maps)
        self.mean = values.mean(axis=0)
        self.sd = sd = values.std(axis=0)
        scale = floored(sd) if self.of_voxels else np.ones_like(sd)
        self.scale = scale * np.linalg.norm(sd / scale) if sd.any() else np.ones_like(sd)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (rescaled(values, self.of_maps) - self.mean) / self.scale


def raised(values: np.ndarray) -> np.ndarray:
    """What each map has above its median, at unit norm. Papers report where activity rises."""
    return unit(np.maximum(values - np.median(values, axis=1, keepdims=True), 0))
