"""Bayesian structure learning for a number."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import RegressorMixin

from cogstruct.models.arrays import validate
from cogstruct.models.bsl.base import BSL, Fits
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.bsl.predictor import GaussianPosterior
from cogstruct.models.calibration import error_sd


class BSLRegressor(RegressorMixin, BSL):
    """``noise_variance_`` is σ². The parameters and other attributes are those of ``BSL``."""

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """``groups`` names each map's person. Without it, that is judged from the maps."""
        X, y = validate(self, X, y, dtype=[float, np.float32], y_numeric=True, ensure_min_samples=3)
        return self._fit(self._training(X, y.astype(float), groups))

    def predict(
        self, X: np.ndarray, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The SD is that of a new observation: it includes the noise and the intercept's error."""
        X = self._checked(X)
        return self._predictor().estimate(X) if return_std else self._predictor().scores(X)

    def _encoded(self, y: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
        self._mean, self._unit = float(y.mean()), float(y.std()) or 1.0
        return [(y[:, None] - self._mean) / self._unit]

    def _read_out(self, posteriors: Sequence[Posterior]) -> list[np.ndarray]:
        [posterior] = posteriors
        (prior, factor), unit = posterior.diffuse(), self._unit
        self.coef_, self.noise_variance_ = posterior.weights[0] * unit, posterior.noise * unit**2
        self.intercept_ = float(self._mean - self.coef_ @ prior.center)
        departures = np.vstack([*posterior.departures()])
        self._posterior = GaussianPosterior(
            prior,
            self.coef_,
            self.intercept_,
            factor,
            unit,
            self.noise_variance_ * (1 + 1 / len(posterior.model.maps)),
            1.0,
            self.scaling_,
            (departures * prior.scale).astype(np.float32),
        )
        return [np.array([[unit]])]

    def _calibrate(self, fits: Fits) -> None:
        errors, people = [], []
        for fit, (X, y, groups) in fits:
            mean, sd = fit._posterior.estimate(X)
            errors.append((y - mean) / sd)
            people.append(groups)
        self.spread_ = error_sd(np.concatenate(errors), np.concatenate(people)) or 1.0

    def _predictor(self) -> GaussianPosterior:
        return replace(self._posterior, spread=self.spread_)
