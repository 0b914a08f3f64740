"""Fast mixed-membership naive Bayes (Shan and Banerjee, 2011): Gaussian topics over voxels."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy.special import entr

from cogstruct.models.arrays import validate
from cogstruct.models.scaling import floored, shares
from cogstruct.models.topics.base import (
    Run,
    Supervisor,
    TopicModel,
    restart_seeds,
    symmetric_prior,
)
from cogstruct.models.topics.classifier import with_svm
from cogstruct.models.topics.gaussians import assign, log_likelihoods, moments_of
from cogstruct.models.topics.inference import dirichlet_terms
from cogstruct.models.topics.predictor import GaussianTopics, Words
from cogstruct.models.training import Candidates, Training

TRAINING_SWEEPS = 10
PATIENCE = 3  # steps over which the bound must have settled


class MMNB(TopicModel):
    """Each topic has a mean and a variance at every voxel, and each map one assignment φ.

    ``means_`` and ``variances_`` are of the voxels less ``center_`` and divided by ``scale_``.

    Parameters
    ----------
    smoothing
        The weight of the prior on proportions, as a share of the voxels. Without it, φ keeps
        only the nearest topic.
    variance_floor
        The least variance of a topic, as a share of the voxel's variance over all training maps.
        A topic holds few maps, and lower floors let it fit their noise.
    n_init
        Restarts; the one with the best bound is kept.
    tol
        Stop once a step gains less than this many nats per voxel and map.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        smoothing: float = 0.02,
        variance_floor: float = 1.0,
        n_init: int = 1,
        max_iter: int = 200,
        tol: float = 2e-4,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.smoothing = smoothing
        self.variance_floor = variance_floor
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        moments = self._fit_moments(X)
        return self._keep_best(self._em(moments, phi) for phi in self._random_starts(moments))

    @property
    def components_(self) -> np.ndarray:
        """Each topic's mean map, in the units of the maps."""
        return self.center_ + self.scale_ * self.means_

    def on_values(self, words: Words | None) -> tuple[GaussianTopics, np.ndarray]:
        topics = GaussianTopics(
            self.center_, self.scale_, self.means_, self.variances_, self.alpha_
        )
        return topics, self.components_

    def _fit_moments(self, X: np.ndarray) -> np.ndarray:
        X = validate(self, X, dtype=[np.float32, np.float64])
        sd = X.std(axis=0, dtype=float)
        self.center_ = X.mean(axis=0, dtype=float)
        self.scale_ = floored(sd) if sd.any() else np.ones_like(sd)
        self.alpha_ = symmetric_prior(self.smoothing, X.shape[1], self.n_components)
        return moments_of(X, self.center_, self.scale_)

    def _tokens(self, X: np.ndarray) -> np.ndarray:
        X = validate(self, X, dtype=[np.float32, np.float64], reset=False)
        return self.on_values(None)[0].tokens(X)

    def _random_starts(self, moments: np.ndarray) -> Iterator[np.ndarray]:
        """Give each map to the most similar of a few maps drawn at random."""
        values = moments[:, : self.n_features_in_]
        for seed in restart_seeds(self.random_state, self.n_init):
            drawn = np.random.default_rng(seed).permutation(len(values))
            centers = values[np.resize(drawn, self.n_components)]
            similarity = values @ centers.T / (np.linalg.norm(centers, axis=1) + 1e-12)
            yield np.eye(self.n_components)[similarity.argmax(axis=1)]

    def _em(
        self, moments: np.ndarray, phi: np.ndarray, supervisor: Supervisor | None = None
    ) -> Run:
        n_voxels = self.n_features_in_
        tolerance = self.tol * len(moments) * n_voxels
        bounds: list[float] = []
        while len(bounds) < self.max_iter and not settled(bounds, tolerance):
            means, squares = np.split(shares(phi.T).astype(np.float32) @ moments, 2, axis=1)
            variances = np.maximum(squares - means**2, self.variance_floor)
            evidence = log_likelihoods(moments, means, variances)
            tilt = supervisor.tilt if supervisor else 0.0
            phi = assign(evidence + tilt, phi, self.alpha_, n_voxels, TRAINING_SWEEPS)
            bound = np.vdot(phi, evidence) + n_voxels * entr(phi).sum()
            bound += dirichlet_terms(n_voxels * phi, self.alpha_)
            bounds.append(bound + (supervisor.update(phi) if supervisor else 0.0))
        fitted = {"means_": means, "variances_": variances}
        if supervisor:
            fitted["coef_"] = supervisor.weights
        return Run(bounds, len(bounds), settled(bounds, tolerance), n_voxels * phi, fitted)


def settled(bounds: Sequence[float], tolerance: float) -> bool:
    return len(bounds) > PATIENCE and bool(np.ptp(bounds[-PATIENCE - 1 :]) <= PATIENCE * tolerance)


def candidates(training: Training) -> Candidates:
    assert training.n_topics is not None
    model = MMNB(training.n_topics, n_init=training.restarts, random_state=training.seed)
    yield from with_svm(training, model.fit(training.values))
