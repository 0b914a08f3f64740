"""The evidence for a target (exact) and for labels (Laplace), with its gradient in each K."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.special import logsumexp, softmax

# The prior variance of a class's intercept, which lets classes differ in size.
INTERCEPT_VARIANCE = 10.0
MAX_NEWTON_STEPS = 50
STRONG_EVIDENCE = 3.0  # nats


class Evidence(NamedTuple):
    """With a row or block per output."""

    log: float
    residuals: np.ndarray  # a: the weights' posterior mean is C Xᵀ a
    precisions: np.ndarray  # the diagonal blocks of R, which is K_y⁻¹ for a target
    slopes: np.ndarray  # ∂ log / ∂K
    gradient: np.ndarray  # in the likelihood's own parameters


class Likelihood(Protocol):
    n_outputs: int
    start: np.ndarray  # its own parameters
    signal: float  # a first guess at the variance of the latent response

    def __call__(self, kernels: Sequence[np.ndarray], parameters: np.ndarray) -> Evidence: ...

    def log(self, kernels: Sequence[np.ndarray], parameters: np.ndarray) -> float:
        """The log evidence alone."""

    def allowing_for(self, parameters: np.ndarray, n_fitted: int) -> np.ndarray:
        """The parameters to predict with, when this many others were fitted to the same data."""

    def prefers(self, other: Evidence, default: Evidence) -> bool:
        """Whether to take another scaling of the voxels in place of the default."""


class Gaussian:
    """For centred maps and a standardised target. Its one parameter is log σ².

    The evidence is that of the N − 1 contrasts orthogonal to the mean, times a flat prior on σ²
    itself. Without either, σ² collapses to 0 when voxels outnumber maps.
    """

    n_outputs, start, signal = 1, np.log([0.5]), 0.5

    def __init__(self, target: np.ndarray) -> None:
        self.target = target

    def __call__(self, kernels: Sequence[np.ndarray], parameters: np.ndarray) -> Evidence:
        n, noise = len(self.target), np.exp(parameters[0])
        # Adding 1/n lifts the mean's eigenvalue to 1 + σ², which is then taken out.
        inverse, log_det = invert(kernels[0] + noise * np.eye(n) + 1 / n)
        precision, log_det = inverse - 1 / (n * (1 + noise)), log_det - np.log1p(noise)
        a = precision @ self.target
        log = parameters[0] - (a @ self.target + log_det + (n - 1) * np.log(2 * np.pi)) / 2
        slope = (np.outer(a, a) - precision) / 2
        gradient = np.array([1 + noise * np.trace(slope)])
        return Evidence(log, a[None], precision[None], slope[None], gradient)

    def log(self, kernels: Sequence[np.ndarray], parameters: np.ndarray) -> float:
        return self(kernels, parameters).log

    def allowing_for(self, parameters: np.ndarray, n_fitted: int) -> np.ndarray:
        """Akaike's final prediction error: each hides 1/N of σ², and adds as much to new errors."""
        return parameters + 2 * np.log1p(n_fitted / len(self.target))

    def prefers(self, other: Evidence, default: Evidence) -> bool:
        """By leave-one-out error. The evidence forgives a wild prediction that it knew to be
        unsure, and standardising gives many where a voxel is seldom non-zero, as in lesions.
        """
        errors = [fit.residuals[0] / fit.precisions[0].diagonal() for fit in (other, default)]
        return bool(errors[0] @ errors[0] < errors[1] @ errors[1])


class Curvature:
    """R = (I + H K)⁻¹ H = E − E (Σ E_j)⁻¹ E, as in Rasmussen and Williams, algorithm 3.3."""

    def __init__(self, kernels: np.ndarray, probabilities: np.ndarray) -> None:
        self.blocks, self.log_det = np.empty_like(kernels), 0.0
        for block, kernel, root in zip(self.blocks, kernels, np.sqrt(probabilities), strict=True):
            scale = np.outer(root, root)
            inverse, log_det = invert(np.eye(len(root)) + scale * kernel)
            np.multiply(scale, inverse, out=block)
            self.log_det += log_det
        self.factor = cholesky(self.blocks.sum(axis=0), lower=True)
        self.log_det += 2 * np.log(self.factor.diagonal()).sum()

    def times(self, vectors: np.ndarray) -> np.ndarray:
        own = np.matvec(self.blocks, vectors)
        return own - self.blocks @ cho_solve((self.factor, True), own.sum(axis=0))

    def whitened(self) -> tuple[np.ndarray, np.ndarray]:
        """L⁻¹ and each L⁻¹ E_j, where L Lᵀ = Σ E_j."""
        inverse = solve_triangular(self.factor, np.eye(len(self.factor)), lower=True)
        return inverse, inverse @ self.blocks


class Softmax:
    """``labels`` is classes × maps, 1 at a map's own class. Each call starts from the last mode."""

    start, signal = np.empty(0), 10.0

    def __init__(self, labels: np.ndarray, tolerance: float = 1e-8) -> None:
        self.labels, self.n_outputs, self.tolerance = labels, len(labels), tolerance
        self.latent = np.zeros_like(labels)

    def __call__(self, kernels: Sequence[np.ndarray], parameters: np.ndarray) -> Evidence:
        K = np.array(kernels) + INTERCEPT_VARIANCE
        a, log_posterior = self._mode(K)
        pi = self._probabilities()
        self.curvature = R = Curvature(K, pi)
        inverse, G = R.whitened()
        # Each map's block of K − K R K, by way of E K = I − E diag(1 / π).
        own = np.einsum("jmn,jmn->jn", K, R.blocks) / pi
        shared = inverse - G / pi[:, None]
        mean_shared = np.einsum("jmn,jn->mn", shared, pi)
        v = own * (1 - 2 * pi) + np.einsum("jmn,jmn->jn", shared, shared - 2 * mean_shared)
        # The mode moves with K, and the curvature with the mode.
        s = -pi * (v - np.sum(pi * v, axis=0)) / 2
        u = s - R.times(np.matvec(K, s))
        precisions = R.blocks - np.array([g.T @ g for g in G])
        slopes = (np.stack([a + u, a], axis=2) @ np.stack([a, u], axis=1) - precisions) / 2
        return Evidence(log_posterior - R.log_det / 2, a, precisions, slopes, self.start)

    def log(self, kernels: Sequence[np.ndarray], parameters: np.ndarray) -> float:
        K = np.array(kernels) + INTERCEPT_VARIANCE
        return self._mode(K)[1] - Curvature(K, self._probabilities()).log_det / 2

    def allowing_for(self, parameters: np.ndarray, n_fitted: int) -> np.ndarray:
        return parameters

    def prefers(self, other: Evidence, default: Evidence) -> bool:
        return other.log > default.log + STRONG_EVIDENCE

    def _probabilities(self) -> np.ndarray:
        return np.maximum(softmax(self.latent, axis=0), 1e-30)

    def _mode(self, K: np.ndarray) -> tuple[np.ndarray, float]:
        """Newton's method, halving any step that lowers the posterior."""

        def log_posterior(a: np.ndarray, f: np.ndarray) -> float:
            return np.vdot(self.labels - a / 2, f) - logsumexp(f, axis=0).sum()

        a = f = np.zeros_like(self.labels)
        best, R, gain = log_posterior(a, f), None, np.inf
        for step in range(MAX_NEWTON_STEPS):
            pi = self._probabilities()
            if R is None:
                R, anchor = Curvature(K, pi), pi
            b = anchor * (self.latent - np.sum(anchor * self.latent, axis=0)) + self.labels - pi
            step_a = b - R.times(np.matvec(K, b)) - a
            step_f = np.matvec(K, step_a)
            size = next(
                (
                    size
                    for size in 0.5 ** np.arange(20)
                    if log_posterior(a + size * step_a, f + size * step_f) >= best
                ),
                0.0,
            )
            a, f = a + size * step_a, f + size * step_f
            self.latent, gain, last_gain = f, log_posterior(a, f) - best, gain
            best += gain
            if step and gain < self.tolerance:
                break
            if size < 1 or gain > last_gain / 4:  # until then, the last curvature serves
                R = None
        return a, best


def invert(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse and log determinant of a positive definite matrix."""
    factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    log_det = 2 * np.log(factor.diagonal()).sum()
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse, log_det
