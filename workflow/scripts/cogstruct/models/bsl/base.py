"""What the regressor and the classifier share: the search, and what it found."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import asdict
from math import ceil
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from cogstruct.errors import InputError
from cogstruct.models.arrays import validate
from cogstruct.models.bsl.diffuse import likeliest
from cogstruct.models.bsl.part import Part
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.folds import Kind, Splits
from cogstruct.models.kinship import kindred_maps
from cogstruct.models.predictor import Predictor
from cogstruct.models.scaling import map_scalings
from cogstruct.models.training import Cluster, Fit, LeftOut, Training
from cogstruct.spaces.geometry import Mask

MIN_PEOPLE, MANY_MAPS = 4, 300
Fits = Iterable[tuple[Any, LeftOut]]


class BSL(BaseEstimator):
    """A linear model whose weights are expected to be smooth and to lie in a few clusters.

    Parameters
    ----------
    mask
        A 2-D or 3-D boolean array whose true cells, in C order, are the columns. With None, the
        columns lie in a row. For surfaces, the ``mask`` of ``load_maps``.
    smoothness, sparsity
        Whether the diffuse weights may be smooth, and whether there may be clusters. With
        neither, this is ridge.
    standardize
        Whether the diffuse weights of noisy voxels are damped. With ``"auto"``, the evidence says.
    scaling
        Of each map: ``"none"``, ``"maps"`` (to unit norm) or ``"roots"`` (its root, at unit norm).
        The evidence chooses from a list; with ``"auto"``, from all that suit the maps.
    calibrate
        Whether left-out people set ``spread_``, for labels and where people repeat.
    max_clusters
        The evidence chooses the number, up to this or one for every eight maps.
    max_iter
        The longest search, in twenties of its steps. It ends sooner if its two chains agree.
    random_state
        Seeds the search, and decides which people are left out. None counts as 0, so that every
        fit is repeatable.

    Attributes
    ----------
    scaling_
        The one chosen. The weights are for maps scaled in that way.
    coef_, coef_std_, prior_variance_
        The weights' posterior mean and SD and their prior variance, averaged over priors.
    spread_
        The factor on the predictive SD, or the temperature, that suited left-out people.
    smoothness_
        The SD in voxels of the Gaussian correlation between diffuse weights.
    clusters_
        For each, a dict of the fields of ``cogstruct.models.training.Cluster``.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        mask: Mask = None,
        *,
        smoothness: bool = True,
        sparsity: bool = True,
        standardize: bool | str = "auto",
        scaling: str | Sequence[str] = "auto",
        calibrate: bool = True,
        max_clusters: int = 40,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        self.mask = mask
        self.smoothness = smoothness
        self.sparsity = sparsity
        self.standardize = standardize
        self.scaling = scaling
        self.calibrate = calibrate
        self.max_clusters = max_clusters
        self.max_iter = max_iter
        self.random_state = random_state

    def fit_to(self, training: Training) -> Fit:
        self.set_params(mask=training.space.lattice)
        if self._scalings == ["auto"]:
            self.set_params(scaling=map_scalings(training.is_sparse))
        if training.maps_only:
            self.set_params(calibrate=False, max_iter=self.max_iter // 2)
        self.n_features_in_ = training.values.shape[1]
        self._fit(training)
        maps = {"weights": np.atleast_2d(self.coef_), "weight_sd": np.atleast_2d(self.coef_std_)}
        if self.clusters_:
            maps["prior_variance"] = self.cluster_variance_
        clusters = [Cluster(**cluster) for cluster in self.clusters_]
        return Fit(self._predictor(), maps, self.diagnostics(), clusters)

    def diagnostics(self) -> dict[str, Any]:
        return {
            "converged": self.converged_,
            "collapsed": self._explained < 1e-3,
            "n_iter": self.n_iter_,
            "bound": self.log_evidence_,
            "n_clusters": len(self.clusters_),
            "n_supported": sum(cluster["supported"] for cluster in self.clusters_),
            "structured": bool(self.smoothness_ or self.clusters_),
            "scaling": self.scaling_,
        }

    def _encoded(self, y: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
        """For each part, maps × outputs, with mean 0 and unit covariance."""
        raise NotImplementedError

    def _read_out(self, posteriors: Sequence[Posterior]) -> list[np.ndarray]:
        """Sets ``coef_`` and ``intercept_``, and gives the matrices that took outputs to them."""
        raise NotImplementedError

    def _predictor(self) -> Predictor:
        raise NotImplementedError

    def _calibrate(self, fits: Fits) -> None:
        """Sets the attributes that suit the left-out maps best."""
        raise NotImplementedError

    def _training(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Training:
        kind: Kind = "label" if is_classifier(self) else "target"
        return Training(X, y, kind, kindred_maps(X) if groups is None else np.asarray(groups))

    def _fit(self, training: Training) -> Self:
        """The posterior is exact only for a target and independent maps.

        Elsewhere, quick fits that leave people out say how sure the model may be.
        """
        self._check_parameters()
        n_maps, n_people, self.spread_ = len(training.groups), len(set(training.groups)), 1.0
        is_exact = training.kind == "target" and n_people == n_maps and not training.readjust
        if self.calibrate and n_people >= MIN_PEOPLE and not is_exact:
            folds = training.inner_splits(3 if n_maps < MANY_MAPS else 2, self.random_state or 0)
            if all(len(np.unique(training.outcome[known])) > 1 for known, _ in folds):
                self._calibrate(self._quick_fits(training, folds))
        self._describe(*self._learn(training, self.max_iter), untested=training.maps_only)
        return self

    def _quick_fits(self, training: Training, folds: Splits) -> Fits:
        for part, new in (training.split(*fold) for fold in folds):
            (fit := copy(self))._learn(part, self.max_iter // 8)
            yield fit, new

    def _learn(self, training: Training, n_iterations: int) -> tuple[list[Part], list[np.ndarray]]:
        X, rng, parts = training.values, np.random.default_rng(self.random_state or 0), []
        standardize = [False, True] if self.standardize == "auto" else [bool(self.standardize)]
        scalings = map_scalings(X.min() >= 0) if self._scalings == ["auto"] else self._scalings
        for outcome in self._encoded(training.outcome, training.groups):
            model = likeliest(
                training, outcome, self.mask, scalings, standardize, self.smoothness, rng
            )
            parts.append(Part(model, self.max_clusters * self.sparsity, n_iterations, rng))
            self.scaling_, scalings = model.scaling, [model.scaling]  # one for all parts
        return parts, self._read_out([part.posterior for part in parts])

    def _describe(
        self, parts: Sequence[Part], readouts: Sequence[np.ndarray], untested: bool
    ) -> None:
        paired = list(zip(parts, readouts, strict=True))
        variances = sum(part.posterior.variances(readout) for part, readout in paired)
        diffuse, self.cluster_variance_, posterior = np.asarray(variances)
        self.prior_variance_ = (diffuse + self.cluster_variance_).reshape(self.coef_.shape)
        self.coef_std_ = np.sqrt(posterior).reshape(self.coef_.shape)
        clusters = [
            each
            for part, readout in paired
            for each in part.clusters(readout, len(parts), untested)
        ]
        self.clusters_ = [*map(asdict, sorted(clusters, key=lambda cluster: -cluster.gain))]
        self.smoothness_ = float(max(part.model.length for part in parts))
        self.log_evidence_ = sum(part.log_evidence for part in parts)
        self.n_iter_ = ceil(self.max_iter * max(part.share_run for part in parts))
        self.converged_ = all(part.chains_agree for part in parts)
        self._explained = max(part.explained for part in parts)

    @property
    def _scalings(self) -> list[str]:
        return np.ravel(self.scaling).tolist()

    def _check_parameters(self) -> None:
        for name in ("smoothness", "sparsity", "calibrate"):
            check_scalar(getattr(self, name), name, (bool, np.bool_))
        for name in ("max_clusters", "max_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=0)
        if self.standardize not in (True, False, "auto"):
            raise InputError(f'standardize is {self.standardize!r}. Give True, False or "auto".')
        known = map_scalings(is_sparse=True)
        if self._scalings != ["auto"] and not set() < set(self._scalings) <= set(known):
            raise InputError(f"scaling is {self.scaling!r}. Give auto, or of {', '.join(known)}.")

    def _checked(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate(self, X, dtype=float, reset=False)
