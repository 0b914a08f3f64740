"""What storage and resampling leave where an image had no data. All of it becomes zero."""

import numpy as np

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
    rings, low = _rings(data, faint), data.min()
    is_small = np.count_nonzero(sizes > peak / 10) * voxel_ml < LARGEST_LESION
    if is_small and peak < 1.6 and (low >= 0 or (rings and low > -0.35 * peak)):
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
    rest = data[data != background]
    if not (rest % 1).any() or rest.size > 0.9 * data.size:  # whole numbers are an atlas's
        return data
    if rest.size * voxel_ml > LARGEST_LESION or abs(background) < 0.01 * np.abs(rest).max():
        return np.where(data == background, np.float32(0), data)
    return data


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
    from scipy import ndimage

    faint = sizes <= FAINT * np.quantile(sizes[sizes > 0], 0.99)
    # Ripples can outnumber the data, so the typical value is the median of the mass.
    ranked = np.sort(sizes[~faint])
    mass = np.cumsum(np.sqrt(ranked), dtype=float)
    typical = ranked[np.searchsorted(mass, mass[-1] / 2)]
    quiet = ndimage.maximum_filter(sizes, 3) < RIPPLE * typical
    patches = ndimage.label(quiet)[0]
    fading = np.unique(patches[quiet & ndimage.minimum_filter(faint, 3)])
    return ndimage.maximum_filter(np.isin(patches, fading), 3)
