"""What the regressor and the classifier share: the search, and what it found."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from cogstruct.models.arrays import validate
from cogstruct.models.bsl.diffuse import likeliest
from cogstruct.models.bsl.evidence import RATIOS, Evidence
from cogstruct.models.bsl.places import Places
from cogstruct.models.bsl.posterior import Posterior, relative
from cogstruct.models.bsl.regions import Regions
from cogstruct.models.bsl.search import Draw, Search
from cogstruct.models.bsl.support import tested
from cogstruct.models.folds import Kind, inner_splits
from cogstruct.models.kinship import kindred_maps
from cogstruct.models.predictor import Predictor
from cogstruct.models.scaling import map_scalings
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
        The evidence chooses the number; this only limits the work.
    max_iter
        The length of the search, in twenties of its steps.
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
        mask: np.ndarray | None = None,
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
        if self.scaling == "auto":
            self.set_params(scaling=map_scalings(training.space.is_sparse))
        if training.maps_only:
            self.set_params(calibrate=False, max_iter=self.max_iter // 2)
        self.fit(training.values, training.outcome, training.groups)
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

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        """Maps × outputs, with mean 0 and unit covariance."""
        raise NotImplementedError

    def _read_out(self, posterior: Posterior) -> np.ndarray:
        """Sets ``coef_`` and ``intercept_``, and gives the matrix that took outputs to them."""
        raise NotImplementedError

    def _predictor(self) -> Predictor:
        raise NotImplementedError

    def _calibrate(self, fits: Fits) -> None:
        """Sets the attributes that suit the left-out maps best."""
        raise NotImplementedError

    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Self:
        """The posterior is exact only for a target and independent maps.

        Elsewhere, quick fits that leave people out say how sure the model may be.
        """
        groups = kindred_maps(X) if groups is None else np.asarray(groups)
        n_people, self.spread_ = len(np.unique(groups)), 1.0
        if self.calibrate and n_people >= MIN_PEOPLE and (is_classifier(self) or n_people < len(X)):
            kind: Kind = "label" if is_classifier(self) else "target"
            n_folds = 3 if len(X) < MANY_MAPS else 2
            folds = inner_splits(y, kind, groups, n_folds, self.random_state or 0)
            self._calibrate(
                (copy(self)._quick(X[a], y[a], groups[a]), X[b], y[b]) for a, b in folds
            )
        self._learn(X, y, groups, self.max_iter, describe=True)
        return self

    def _quick(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Self:
        self._learn(X, y, groups, self.max_iter // 8, describe=False)
        return self

    def _learn(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, n_iterations: int, describe: bool
    ) -> None:
        rng = np.random.default_rng(self.random_state or 0)
        standardize = [False, True] if self.standardize == "auto" else [bool(self.standardize)]
        scalings = map_scalings(X.min() >= 0) if self.scaling == "auto" else np.ravel(self.scaling)
        model = likeliest(
            X,
            self._encoded(y),
            groups,
            self.mask,
            [*map(str, scalings)],
            standardize,
            self.smoothness,
            rng,
        )
        start = Evidence(model.spectrum, RATIOS[model.spectrum.along_ratios()[0].argmax()])
        values = model.values * relative(model.prior.scale)
        places = Places(Lattice(self.mask, X.shape[1]), values, start.damping)
        search = Search(model.spectrum, places, self.max_clusters * self.sparsity, rng)
        draws = search.draws(start.ratio, n_iterations)
        posterior = Posterior(model.whole(draws[-1].noise), search, draws)
        self.scaling_, self.smoothness_ = model.scaling, float(model.length)
        readout = self._read_out(posterior)
        if describe:
            self._describe(posterior, readout, rng)
            regions = Regions(places, posterior, readout).listed()
            self.clusters_ = [*map(asdict, tested(regions, search, draws, model.contrasts))]

    def _describe(
        self, posterior: Posterior, readout: np.ndarray, rng: np.random.Generator
    ) -> None:
        gains, n_draws = np.sum(readout**2, axis=0)[:, None], len(posterior.draws)
        before, after = posterior.diffuse_variances()
        added = sum(each.sum(axis=0) for each in posterior.cluster_variances()) / n_draws
        doubt = sum((readout.T @ each) ** 2 for each in posterior.departures(rng))
        self.cluster_variance_ = gains * added
        self.prior_variance_ = (gains * (before + added)).reshape(self.coef_.shape)
        self.coef_std_ = np.sqrt(gains * after + doubt).reshape(self.coef_.shape)
        outcome = posterior.model.spectrum.outcome
        self._explained = float(1 - posterior.scatter.trace() / (np.sum(outcome**2) + 1e-30))
        self.log_evidence_ = float(np.mean([draw.log for draw in posterior.draws]))
        self.converged_, self.n_iter_ = _has_settled(posterior.draws), self.max_iter

    def _checked(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate(self, X, dtype=float, reset=False)


def _has_settled(draws: Sequence[Draw]) -> bool:
    """Whether the evidence has stopped climbing, beyond its own swings."""
    early, late = np.array_split([draw.log for draw in draws], 2)
    return bool(late.mean() - early.mean() <= 3 * late.std() + 1)
