"""Bᴴ G B, which is one Toeplitz matrix per axis since G's Ψ is diagonal."""

import numpy as np
from scipy.linalg import toeplitz

# The DFT's period, in lengths of the longest axis: enough that no lag meets its own alias.
PADDING = 8


def correlation(n: int, length: float, period: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix for an axis of ``n`` voxels, and its derivative in log ``length``.

    Ψ is (period / 2π length)², and ρ is such that the diagonal is 1.
    """
    exponent = (2 * np.pi * np.fft.fftfreq(period) * length) ** 2
    power = np.exp(-exponent / 2)
    power /= power.mean()
    slope = power * (np.mean(exponent * power) - exponent)
    return toeplitz(np.fft.ifft(power).real[:n]), toeplitz(np.fft.ifft(slope).real[:n])


def correlations(
    shape: tuple[int, ...], lengths: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    period = PADDING * max(shape)
    return [correlation(n, length, period) for n, length in zip(shape, lengths, strict=True)]
