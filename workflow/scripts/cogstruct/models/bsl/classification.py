"""Bayesian structure learning for classes, by the Laplace approximation."""

from typing import Any, Self

import numpy as np
from scipy.stats import qmc
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from cogstruct.errors import InputError
from cogstruct.models.arrays import validate
from cogstruct.models.bsl.base import BSL, Fits
from cogstruct.models.bsl.evidence import INTERCEPT_VARIANCE, Softmax
from cogstruct.models.bsl.predictor import LaplacePosterior
from cogstruct.models.classes import balance
from cogstruct.models.temperature import fit_temperature

N_DRAWS = 1024


class BSLClassifier(ClassifierMixin, BSL):
    """Multinomial logistic regression with a prior per class; maps have a row per class.

    The parameters and attributes are those of ``BSL``.
    """

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """``groups`` names each map's person. Without it, that is judged from the maps."""
        X, y = validate(self, X, y, dtype=float, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise InputError("BSLClassifier needs two classes, but the labels hold 1 class.")
        log_sizes = np.log(np.unique_counts(y).counts)
        self.bias_ = log_sizes - log_sizes.mean()
        return self._fit_validated(X, y, groups)

    def _calibrate(self, fits: Fits) -> tuple[dict[str, Any], float]:
        """Where classes separate, Laplace's mode lies far too near 0 for its variance."""
        scores, members = [], []
        for fit, X, y in fits:
            known = fit.classes_[:, None] == self.classes_
            scores.append(np.log(fit._predictor().averaged(X) @ known + 1e-9))
            members.append(y[:, None] == self.classes_)
        logs, member = np.vstack(scores), np.vstack(members)
        # How much of the classes' sizes shows in the answers, were all classes equally common.
        usual = np.average(logs, axis=0, weights=balance(member.argmax(axis=1)))
        bias = self.bias_ * np.clip(usual @ self.bias_ / (self.bias_ @ self.bias_ + 1e-12), 0, 3)
        spread, loss = fit_temperature(logs - bias, member)
        return {"spread_": spread, "bias_": bias}, loss

    def _fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        likelihood = Softmax(np.eye(len(self.classes_))[:, codes])
        values, _, evidence = self._fit_prior(X, likelihood)
        self.coef_ = self.weights_ / self.scale_
        self.offsets_ = INTERCEPT_VARIANCE * evidence.residuals.sum(axis=1)
        self.intercept_ = self.offsets_ - self.coef_ @ self.center_
        self._keep_posterior(np.c_[values, np.ones(len(values))], likelihood)
        normal = qmc.MultivariateNormalQMC(np.zeros(len(self.classes_)), rng=self.random_state or 0)
        self.draws_ = normal.random(N_DRAWS)
        return self

    def latent(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The classes' latent responses: maps × classes, and a covariance for each map."""
        X = self._checked(X)
        return self._predictor().latent(X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """For equally common classes: without ``bias_``, at the temperature ``spread_``."""
        X = self._checked(X)
        return self._predictor().probabilities(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _predictor(self) -> LaplacePosterior:
        return LaplacePosterior(
            self.classes_,
            self._prior(),
            INTERCEPT_VARIANCE,
            self.weights_,
            self.offsets_,
            self.axes_,
            self.sizes_,
            self.factors_,
            self.draws_,
            self.bias_,
            self.spread_,
        )

    def _keep_posterior(self, values: np.ndarray, likelihood: Softmax) -> None:
        """With G_j = L⁻¹ E_j X, block (j, k) of Xᵀ R X is δ_jk (Σ G)ᵀ G_j − G_jᵀ G_k.

        Each G_j is kept on the principal axes of their sum, so that no row is anyone's map.
        """
        curvature, tall = likelihood.curvature, len(values) > values.shape[1]
        rotation, self.sizes_, self.axes_ = np.linalg.svd(curvature.factor.T @ values, tall)
        self.factors_ = rotation.T @ curvature.whitened()[1] @ (values @ self.axes_.T)
        sds = []
        for output, factor in enumerate(self.factors_):
            # Xᵀ R_jj X on the axes, as a sum of squares
            power, vectors = np.linalg.eigh(
                self.sizes_[:, None] * factor[: len(self.sizes_)] - factor.T @ factor
            )
            rows = (vectors * np.sqrt(power.clip(0))).T @ self.axes_[:, :-1]
            explained = np.sum(self._prior().times(rows, output) ** 2, axis=0)
            sds.append(np.sqrt((self.prior_variance_[output] - explained / self.scale_**2).clip(0)))
        self.coef_std_ = np.array(sds)
        # Half the size, which matters with many classes; the variances need few digits.
        self.factors_ = self.factors_.astype(np.float32)
