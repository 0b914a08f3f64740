"""Bᴴ G B, which is one Toeplitz matrix per axis since G's Ψ is diagonal."""

import numpy as np
import scipy

# The DFT's period, in lengths of the longest axis: enough that no lag meets its own alias.
PADDING = 8


def correlation(n: int, length: float, period: int) -> np.ndarray:
    """For an axis of ``n`` voxels. Ψ is (period / 2π length)², and the diagonal is 1."""
    power = np.exp(-((2 * np.pi * np.fft.fftfreq(period) * length) ** 2) / 2)
    return scipy.linalg.toeplitz(np.fft.ifft(power / power.mean()).real[:n])


def correlations(shape: tuple[int, ...], lengths: np.ndarray) -> list[np.ndarray]:
    period = PADDING * max(shape)
    return [correlation(n, length, period) for n, length in zip(shape, lengths, strict=True)]
