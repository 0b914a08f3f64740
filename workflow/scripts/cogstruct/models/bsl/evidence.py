"""The exact evidence for a prior, on the axes where its diffuse part is diagonal.

The outputs share the prior, and one noise variance σ², which is integrated out. All other
variances are in units of σ².
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack, qr

from cogstruct.models.bsl.predictor import Covariance

# The diffuse part's variance in a map's response. Their prior is flat in the log, times the
# noise's share: without that, σ² collapses to 0 when voxels outnumber maps.
RATIOS = np.geomspace(1e-4, 1e3, 36)


class Spectrum(NamedTuple):
    """Contrasts of the maps and outcomes, as rows along the eigenvectors of X C Xᵀ."""

    power: np.ndarray  # the eigenvalues
    rotation: np.ndarray  # rows × maps
    outcome: np.ndarray  # rows × outputs
    dof: int

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        outcome: np.ndarray,
        prior: Covariance,
        dof: int,
        spread: np.ndarray | None = None,
    ) -> "Spectrum":
        """There are no more rows than maps, nor than voxels and outputs. ``spread`` is X C."""
        span = None
        if len(values) > values.shape[1] + outcome.shape[1]:
            span, both = qr(np.c_[values, outcome.astype(values.dtype)], mode="economic")
            values, spread = both[:, : values.shape[1]], None
        kernel = ((prior.times(values, 0) if spread is None else spread) @ values.T).astype(float)
        power, vectors = eigh(kernel, driver="evd", overwrite_a=True)
        rotation = vectors.T.astype(values.dtype)
        rotation = rotation if span is None else rotation @ span.T
        turned = rotation @ outcome.astype(values.dtype)
        return cls(power.clip(0), rotation, turned.astype(float), dof)

    def along_ratios(self, responses: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """At each of ``RATIOS``, the log evidence plus the ratio's log prior, and the noise."""
        responses = np.empty((0, len(self.power))) if responses is None else responses
        damping = 1 / (1 + np.outer(RATIOS, self.power))
        damped = responses * damping[:, None]
        precisions, fit = np.eye(len(responses)) + damped @ responses.T, damped @ self.outcome
        squares = damping @ np.sum(self.outcome**2, axis=1)
        squares -= np.sum(fit * np.linalg.solve(precisions, fit), axis=(1, 2))
        log_dets = np.linalg.slogdet(precisions)[1] - np.log(damping).sum(axis=1)
        noises = np.maximum(squares / self.size, 1e-12)
        logs = -(self.outcome.shape[1] * log_dets + self.size * np.log(noises)) / 2
        return logs - np.log1p(RATIOS), noises

    @property
    def size(self) -> int:
        return self.dof * self.outcome.shape[1]


class Evidence:
    """Of the prior whose maps respond with covariance K = ratio · X C Xᵀ + Fᵀ F + I.

    F holds the ``responses`` to each cluster at its prior SD.
    """

    def __init__(self, data: Spectrum, ratio: float, responses: np.ndarray | None = None) -> None:
        responses = np.empty((0, len(data.power))) if responses is None else responses
        self.data, self.ratio, self.damping = data, ratio, 1 / (1 + ratio * data.power)
        damped = responses * self.damping
        factor = np.linalg.cholesky(np.eye(len(responses)) + damped @ responses.T)
        self.whitener = lapack.dtrtri(factor, lower=True)[0] if len(factor) else factor
        self.explained = self.whitener @ damped  # K⁻¹ = diag(damping) − explainedᵀ explained
        self.fitted = self.explained @ data.outcome
        self.residuals = self.damping[:, None] * data.outcome - self.explained.T @ self.fitted
        self.noise = max(np.vdot(data.outcome, self.residuals) / data.size, 1e-12)

    def gains(self, responses: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """Variances × responses: what one more cluster would add to the log evidence."""
        novelty = responses**2 @ self.damping - np.sum((responses @ self.explained.T) ** 2, axis=1)
        return self.gains_from(responses @ self.residuals, novelty, variances)

    def gains_from(self, fit: np.ndarray, novelty: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """For each response φ, ``fit`` is φᵀ K⁻¹ Y and ``novelty`` is φᵀ K⁻¹ φ."""
        variances = variances.astype(fit.dtype)[:, None]
        spread = 1 + variances * np.maximum(novelty, 0)
        share = np.einsum("ij,ij->i", fit, fit) / float(self.noise * self.data.size)
        left = np.maximum(1 - variances * share / spread, 1e-6)
        return -(fit.shape[1] * np.log(spread) + self.data.size * np.log(left)) / 2
