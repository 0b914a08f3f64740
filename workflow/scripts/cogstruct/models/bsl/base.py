"""What the regressor and the classifier share: scaling, the search, and the fitted prior."""

from collections.abc import Iterable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from cogstruct.models.arrays import validate
from cogstruct.models.bsl.evidence import Evidence, Likelihood
from cogstruct.models.bsl.kernel import Kernel
from cogstruct.models.bsl.predictor import Covariance
from cogstruct.models.bsl.prior import Prior
from cogstruct.models.bsl.search import Search
from cogstruct.models.folds import Kind, inner_splits
from cogstruct.models.kinship import kindred_maps
from cogstruct.models.predictor import Predictor
from cogstruct.models.scaling import floored
from cogstruct.models.training import Cluster, Fit, Training
from cogstruct.spaces.lattice import Lattice

MIN_PEOPLE, MANY_MAPS = 6, 300
Fits = Iterable[tuple[Any, np.ndarray, np.ndarray]]  # each with the maps and outcomes it left out


class BSL(BaseEstimator):
    """A linear model whose weights are expected to be smooth and to lie in a few clusters.

    Parameters
    ----------
    mask
        A 2-D or 3-D boolean array whose true cells, in C order, are the columns. With None, the
        columns lie in a row.
    smoothness, sparsity
        Whether the prior has a smoothness per axis, and clusters. With neither, this is ridge.
    standardize
        Whether the prior holds for voxels scaled to unit SD. With ``"auto"`` it does, unless
        ridge does better without.
    max_clusters
        Per class. The evidence chooses the number; this only limits the work.
    max_iter
        L-BFGS steps in each stage.
    random_state
        Decides which people are left out, and the points over which probabilities are averaged.
        None counts as 0, so that every fit is repeatable.

    Attributes
    ----------
    coef_, coef_std_, prior_variance_
        The weights' posterior mean and SD and their prior variance, in the units of the data.
    structured_
        False if the model fell back on ridge, since that did better on left-out people.
    spread_
        The factor on the predictive SD, or the temperature, that suited those people.
    smoothness_
        Outputs × axes: the SD in voxels of the Gaussian correlation between weights.
    clusters_
        For each: ``output``, ``centre`` and ``covariance`` in the mask's indices, ``weight`` (its
        prior variance at the centre), and its ``share`` of the output's prior variance.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        mask: np.ndarray | None = None,
        *,
        smoothness: bool = True,
        sparsity: bool = True,
        standardize: bool | str = "auto",
        max_clusters: int = 20,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        self.mask = mask
        self.smoothness = smoothness
        self.sparsity = sparsity
        self.standardize = standardize
        self.max_clusters = max_clusters
        self.max_iter = max_iter
        self.random_state = random_state

    def fit_to(self, training: Training) -> Fit:
        self.set_params(mask=training.space.lattice)
        self.fit(training.values, training.outcome, training.groups)
        maps = {"weights": np.atleast_2d(self.coef_), "weight_sd": np.atleast_2d(self.coef_std_)}
        if self.clusters_:  # without any, a prior's variance shows only how voxels were scaled
            maps["prior_variance"] = self.cluster_variance()
        clusters = [Cluster(**cluster) for cluster in self.clusters_]
        return Fit(self._predictor(), maps, self.diagnostics(), clusters)

    def diagnostics(self) -> dict[str, Any]:
        return {
            "converged": self.converged_,
            "collapsed": bool(self.signal_variance_ < 1e-3),
            "n_iter": self.n_iter_,
            "bound": self.log_evidence_,
            "n_clusters": len(self.clusters_),
            "structured": self.structured_,
        }

    def cluster_variance(self) -> np.ndarray:
        """Outputs × voxels: the part of ``prior_variance_`` that says where the model looks."""
        above_floor = self.variance_ - self.variance_.min(axis=1, keepdims=True)
        return self.prior_variance_ * above_floor / (self.nugget_[:, None] + self.variance_)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        raise NotImplementedError

    def _predictor(self) -> Predictor:
        raise NotImplementedError

    def _calibrate(self, fits: Fits) -> tuple[dict[str, Any], float]:
        """The attributes that suit the left-out maps best, and the loss with them."""
        raise NotImplementedError

    def _fit_validated(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Self:
        """The evidence is exact only for a target and independent maps, and can else mislead.

        There, left-out people decide whether structure beats ridge, and how sure the model may be.
        """
        groups = kindred_maps(X) if groups is None else np.asarray(groups)
        n_people = len(np.unique(groups))
        self.structured_, self.spread_ = self.smoothness or self.sparsity, 1.0
        if n_people >= MIN_PEOPLE and (is_classifier(self) or n_people < len(X)):
            kind: Kind = "label" if is_classifier(self) else "target"
            n_folds = 3 if len(X) < MANY_MAPS else 2
            folds = inner_splits(y, kind, groups, n_folds, self.random_state or 0)
            trials = []
            for structured in sorted({False, self.structured_}):
                trial = copy(self)
                trial.structured_ = structured
                calibration, loss = self._calibrate(
                    (trial._fit(X[a], y[a]), X[b], y[b]) for a, b in folds
                )
                trials.append((loss, structured, calibration))
            _, self.structured_, calibration = min(trials, key=lambda trial: trial[0])
            self.__dict__.update(calibration)
        return self._fit(X, y)

    def _fit_prior(
        self, X: np.ndarray, likelihood: Likelihood, unit: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray, Evidence]:
        """The scaled maps, the likelihood's parameters and the evidence, at the best prior."""
        lattice = Lattice(self.mask, X.shape[1])
        self.center_ = X.mean(axis=0)
        searches = [
            (
                Search(
                    Kernel(((X - self.center_) / scale).astype(np.float32), lattice),
                    likelihood,
                    self.max_iter,
                ),
                scale,
            )
            for scale in _scales(X, self.standardize)
        ]
        states = [search.diffuse(smooth=False) for search, _ in searches]
        chosen = int(likelihood.prefers(states[-1].evidence, states[0].evidence))
        state, (search, self.scale_) = states[chosen], searches[chosen]
        if self.structured_ and self.smoothness:
            state = search.diffuse(smooth=True)
        if self.structured_ and self.sparsity:
            state = search.with_clusters(state, self.max_clusters)
        self.converged_, self.n_iter_ = state.converged, search.n_evaluations
        values = (X - self.center_) / self.scale_
        exact = Search(Kernel(values, lattice), likelihood, self.max_iter)
        parameters = likelihood.allowing_for(state.parameters, state.priors[0].clusters[:, 1:].size)
        evidence = exact.evaluate(state.priors, parameters)[0].evidence
        self.log_evidence_ = float(evidence.log)
        self._keep(state.priors * (likelihood.n_outputs // len(state.priors)), unit)
        self.weights_ = np.vstack(
            [self._prior().times(a[None] @ values, j) for j, a in enumerate(evidence.residuals)]
        )
        self.signal_variance_ = float((values @ self.weights_.T).var(axis=0).max())
        return values, parameters, evidence

    def _keep(self, priors: list[Prior], unit: float) -> None:
        self.nugget_ = np.array([prior.nugget for prior in priors])
        self.variance_ = np.array([prior.variance for prior in priors])
        self.smoothness_ = np.array([prior.lengths for prior in priors])
        to_data = (unit / self.scale_) ** 2
        self.prior_variance_ = (self.nugget_[:, None] + self.variance_) * to_data
        self.clusters_: list[dict[str, Any]] = [
            {
                "output": output,
                "centre": centre,
                "covariance": covariance,
                "weight": float((blob * to_data)[blob.argmax()]),
                "share": float(blob.sum() / (prior.nugget + prior.variance).sum()),
            }
            for output, prior in enumerate(priors)
            for blob, (centre, covariance) in zip(prior.blobs, prior.shapes(), strict=True)
        ]

    def _checked(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate(self, X, dtype=float, reset=False)

    def _prior(self) -> Covariance:
        return Covariance(
            self.mask, self.center_, self.scale_, self.nugget_, self.variance_, self.smoothness_
        )


def _scales(X: np.ndarray, standardize: bool | str) -> list[np.ndarray]:
    """Voxel scales to try. Each gives the centred maps a mean squared norm of 1."""
    sd = X.std(axis=0)
    if not sd.any():
        return [np.ones_like(sd)]
    # Differences in SD that sampling alone would give are shrunk away.
    log_sd = np.log(floored(sd))
    real = 1 - 1 / max(2 * len(X) * log_sd.var(), 1)
    options = {True: np.exp(real * (log_sd - log_sd.mean())), False: np.ones_like(sd)}
    chosen = options.values() if standardize == "auto" else [options[bool(standardize)]]
    return [scale * np.linalg.norm(sd / scale) for scale in chosen]
