"""Bayesian structure learning for a number."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from cogstruct.models.arrays import validate
from cogstruct.models.bsl.base import BSL, Fits
from cogstruct.models.bsl.evidence import Gaussian
from cogstruct.models.bsl.predictor import GaussianPosterior


class BSLRegressor(RegressorMixin, BSL):
    """Given the prior that the evidence picks, the posterior and its predictions are exact.

    ``noise_variance_`` is σ². The parameters and other attributes are those of ``BSL``.
    """

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """``groups`` names each map's person. Without it, that is judged from the maps."""
        X, y = validate(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=3)
        return self._fit_validated(X, y.astype(float), groups)

    def _calibrate(self, fits: Fits) -> tuple[dict[str, Any], float]:
        truth, mean, sd = np.hstack([(y, *fit._predictor().estimate(X)) for fit, X, y in fits])
        spread = float(np.sqrt(np.mean(((truth - mean) / sd) ** 2))) or 1.0
        return {"spread_": spread}, np.log(spread * sd).mean()

    def _fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.unit_, self.n_maps_ = float(y.std()) or 1.0, len(y)
        target = (y - y.mean()) / self.unit_
        values, log_noise, evidence = self._fit_prior(X, Gaussian(target), self.unit_)
        self.noise_variance_ = float(np.exp(log_noise[0]) * self.unit_**2)
        self.coef_ = self.weights_[0] * self.unit_ / self.scale_
        self.intercept_ = float(y.mean() - self.coef_ @ self.center_)
        self.prior_variance_ = self.prior_variance_[0]
        # FᵀF = Xᵀ K_y⁻¹ X, on its principal axes so that no row is anyone's map.
        power, vectors = np.linalg.eigh(evidence.precisions[0])
        factor = (vectors * np.sqrt(power.clip(0))).T @ values
        self.factor_ = np.linalg.eigh(factor @ factor.T)[1].T[-X.shape[1] :] @ factor
        explained = np.sum(self._prior().times(self.factor_, 0) ** 2, axis=0)
        variance = self.prior_variance_ - explained * (self.unit_ / self.scale_) ** 2
        self.coef_std_ = np.sqrt(variance.clip(0))
        return self

    def predict(
        self, X: np.ndarray, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The SD is that of a new observation: it includes the noise and the intercept's error."""
        X = self._checked(X)
        return self._predictor().estimate(X) if return_std else self._predictor().mean(X)

    def _predictor(self) -> GaussianPosterior:
        noise = self.noise_variance_ * (1 + 1 / self.n_maps_)
        return GaussianPosterior(
            self._prior(),
            self.coef_,
            self.intercept_,
            self.factor_,
            self.unit_,
            noise,
            self.spread_,
        )
