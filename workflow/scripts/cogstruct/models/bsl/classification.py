"""Bayesian structure learning for classes, by optimal scoring."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import null_space
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from cogstruct.errors import InputError
from cogstruct.models.arrays import validate
from cogstruct.models.bsl.base import BSL, Fits
from cogstruct.models.bsl.people import directions
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.calibration import fit_temperature
from cogstruct.models.classes import balance
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.scaling import rescaled
from cogstruct.models.training import Training

GROWTH = 1.5  # how much surer than its quick fits a fit to all of their maps may be


class Calibration(NamedTuple):
    """From the quick fits. The first two are in units of a fit's reach."""

    temperature: float
    bias: np.ndarray
    usual_reach: float


class BSLClassifier(ClassifierMixin, BSL):
    """Each class has a code, on which the maps are regressed, and the likeliest code wins.

    That is discriminant analysis under BSL's prior. The
    classes share the clusters. Maps have a row per class; all else is as in ``BSL``.
    """

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """``groups`` names each map's person. Without it, that is judged from the maps."""
        X, y = validate(self, X, y, dtype=[float, np.float32], ensure_min_samples=2)
        check_classification_targets(y)
        return self._fit(self._training(X, y, groups))

    def _fit(self, training: Training) -> Self:
        self.classes_, counts = np.unique(training.outcome, return_counts=True)
        if len(self.classes_) < 2:
            raise InputError("BSLClassifier needs two classes, but the labels hold 1 class.")
        self._log_sizes = np.log(counts) - np.log(counts).mean()
        self._calibration: Calibration | None = None
        return super()._fit(training)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """For equally common classes."""
        X = self._checked(X)
        return softmax(self._predictor().scores(X), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _encoded(self, y: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
        self.classes_, members, counts = np.unique(y, return_inverse=True, return_counts=True)
        roots = np.sqrt(counts / len(y))
        codes = null_space(roots[None]) / roots[:, None]
        self._codes = [codes @ basis for basis in directions(groups, codes[members])]
        return [each[members] for each in self._codes]

    def _read_out(self, posteriors: Sequence[Posterior]) -> list[np.ndarray]:
        """A class's logit is its code's log density given the map, less that without the map."""
        readouts, coefs, intercepts = [], [], []
        for posterior, codes in zip(posteriors, self._codes, strict=True):
            data = posterior.model.spectrum
            given, without = (
                np.linalg.solve(scatter / data.dof + 1e-6 * np.eye(len(scatter)), codes.T)
                for scatter in (posterior.scatter, data.outcome.T @ data.outcome)
            )
            offsets = np.vecdot(codes, (without - given).T) / 2
            readouts.append(given - given.mean(axis=1, keepdims=True))
            coefs.append(readouts[-1].T @ posterior.weights)
            intercepts.append(offsets - coefs[-1] @ posterior.model.prior.center)
        coef, seen = np.sum(coefs, axis=0), rescaled(posteriors[0].model.maps, self.scaling_)
        # How far apart it puts the training maps. In noise that varies a hundredfold between fits.
        self._reach = float((seen @ coef.T).std(axis=0).mean()) or 1.0
        self.spread_, self.bias_ = 1.0, np.zeros(len(self.classes_))
        if self._calibration:
            temperature, bias, usual = self._calibration
            unit = max(usual, self._reach / GROWTH)
            self.spread_, self.bias_ = unit * temperature, unit * bias
        self.coef_, self.intercept_ = coef / self.spread_, np.sum(intercepts, axis=0) / self.spread_
        return [readout / self.spread_ for readout in readouts]

    def _calibrate(self, fits: Fits) -> None:
        """In units of each fit's reach."""
        scores, members, people, reaches = [], [], [], []
        for fit, (X, y, groups) in fits:
            known = fit.classes_[:, None] == self.classes_
            logs = log_softmax(fit._linear(fit.intercept_).scores(X), axis=1) / fit._reach
            scores.append(np.where(known.any(axis=0), logs @ known, logs.min(axis=1)[:, None]))
            members.append(y[:, None] == self.classes_)
            people.append(groups)
            reaches.append(fit._reach)
        logs, member, sizes = np.vstack(scores), np.vstack(members), self._log_sizes
        # How much of the classes' sizes shows in the answers, were all classes equally common.
        usual = np.average(logs, axis=0, weights=balance(member.argmax(axis=1)))
        bias = sizes * np.clip(usual @ sizes / (sizes @ sizes + 1e-12), 0, 3)
        temperature = fit_temperature(logs - bias, member, np.concatenate(people), luck=1)
        self._calibration = Calibration(temperature, bias, geometric_mean(reaches))

    def _predictor(self) -> Linear:
        return self._linear(self.intercept_ - self.bias_ / self.spread_)

    def _linear(self, intercept: np.ndarray) -> Linear:
        return Linear(self.coef_, intercept, self.classes_).after(self.scaling_)
