"""What storage and resampling leave where an image had no data. All of it becomes zero."""

import numpy as np
from scipy import ndimage

LARGEST_LESION = 600  # ml; a map with more data than this fills the brain.
FAINT = 1e-4  # of the peak. Real values lie below this by chance only,
FAINT_SHARE = 0.1  # and so never this many of the nonzero ones.
RIPPLE = 0.25  # of a typical value: the most that a spline leaves beyond an edge.


def without_residue(data: np.ndarray, voxel_ml: float) -> np.ndarray:
    """A finite map as it was before a constant background or a spline. Most come back as is."""
    data = _without_background(data, voxel_ml)
    sizes = np.abs(data)
    peak, nonzero = sizes.max(), sizes > 0
    faint = nonzero & (sizes <= FAINT * peak)
    if np.count_nonzero(faint) <= FAINT_SHARE * np.count_nonzero(nonzero):
        return data
    rings = _rings(data, faint)
    if _is_lesion(data, rings, voxel_ml):
        return _lesion(data) if rings else np.where(faint, np.float32(0), data)
    rest = np.where(_fading(sizes), np.float32(0), data)
    # Blobs with no noise fade out too, but all of such a map is data.
    return rest if rings or np.count_nonzero(rest) * voxel_ml > LARGEST_LESION else data


def inside(mask: np.ndarray) -> np.ndarray:
    """A mask's nonzero voxels or, where it fades out as a resampled one does, its upper half."""
    peak = mask.max()
    if mask[mask != 0].min() > min(0.15 * peak, 0.5):
        return mask > 0
    return mask > (1 if 0.75 < peak < 1.6 else np.median(mask[mask > peak / 2])) / 2


def _without_background(data: np.ndarray, voxel_ml: float) -> np.ndarray:
    """One value all around the brain, as in accuracy less chance, or integers saved as floats."""
    background = data[0, 0, 0]
    if not background or data[-1, -1, -1] != background:
        return data
    outside = data == background
    rest = data[~outside]
    if not 0 < rest.size <= 0.9 * data.size:
        return data
    if abs(background) >= 0.01 * np.abs(rest).max():
        if rest.size * voxel_ml <= LARGEST_LESION:
            return data
        if rest.min() < background < rest.max():  # Chance, say, which the brain holds too.
            outside = ndimage.maximum_filter(ndimage.minimum_filter(outside, 3), 3)
    return np.where(outside, np.float32(0), data)


def _is_lesion(data: np.ndarray, rings: bool, voxel_ml: float) -> bool:
    """A seed's connectivity has one such peak too, but also small values far from it."""
    low, peak = data.min(), data.max()
    core, reach = (np.count_nonzero(data > peak / part) * voxel_ml for part in (10, 100))
    if peak >= 1.6 or core >= LARGEST_LESION or reach >= 2 * LARGEST_LESION:
        return False
    if low >= 0 or low <= -0.35 * peak or not rings:
        return bool(low >= 0)
    # Each of a spline's troughs lies within 6 mm of a much higher crest.
    crests = ndimage.maximum_filter(data, 2 * int(np.ceil(0.6 / np.cbrt(voxel_ml))) + 1)
    return bool(np.count_nonzero(data < -np.maximum(0.4 * crests, peak / 100)) * voxel_ml < 10)


def _rings(data: np.ndarray, faint: np.ndarray) -> bool:
    """A spline's ripples change sign, or are clipped, every voxel or few. A blur's tails do not."""
    signs = np.sign(data)
    changes = max(np.mean((signs != np.roll(signs, 1, axis))[faint]) for axis in range(3))
    return bool(changes > 0.2)


def _lesion(data: np.ndarray) -> np.ndarray:
    """A spline swings far below zero only at the sharp edge of a binary lesion."""
    low, high, core = data.min(), data.max(), data[data > 0.5]
    if low < -0.05 * high and core.size and np.quantile(core, 0.9) > 0.8:
        return (data > 0.5).astype(np.float32)
    return np.where(data > max(-low, FAINT * high), np.minimum(data, 1), np.float32(0))


def _fading(sizes: np.ndarray) -> np.ndarray:
    """Patches of small values that fade out. A zero crossing within the brain is too thin."""
    faint = sizes <= FAINT * np.quantile(sizes[sizes > 0], 0.99)
    # Ripples can outnumber the data, so the typical value is the median of the mass.
    ranked = np.sort(sizes[~faint])
    mass = np.cumsum(np.sqrt(ranked), dtype=float)
    typical = ranked[np.searchsorted(mass, mass[-1] / 2)]
    quiet = ndimage.maximum_filter(sizes, 3) < RIPPLE * typical
    patches = ndimage.label(quiet)[0]
    fading = np.unique(patches[quiet & ndimage.minimum_filter(faint, 3)])
    return ndimage.maximum_filter(np.isin(patches, fading), 3)
