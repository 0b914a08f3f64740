"""The E-step of MMNB and D-MMNB."""

import numpy as np
from scipy.special import digamma

TEST_SWEEPS = 50


def moments_of(values: np.ndarray, center: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Each map's standardised values, then their squares."""
    standard = ((values - center) / scale).astype(np.float32)
    return np.hstack([standard, standard**2])


def log_likelihoods(moments: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Maps × topics."""
    constant = np.sum(means**2 / variances + np.log(2 * np.pi * variances), axis=1, dtype=float)
    return moments @ np.hstack([means / variances, -0.5 / variances]).T - constant / 2


def assign(
    evidence: np.ndarray, phi: np.ndarray, alpha: float, n_voxels: int, n_sweeps: int
) -> np.ndarray:
    """Alternate γ = α + N φ and φ ∝ exp(ψ(γ) + evidence / N)."""
    likelihoods = np.exp((evidence - evidence.max(axis=1, keepdims=True)) / n_voxels)
    for _ in range(n_sweeps):
        phi = likelihoods * np.exp(digamma(alpha + n_voxels * phi))
        phi /= (phi @ np.ones(phi.shape[1]))[:, None]
    return phi
