"""The weights' posterior, averaged over the priors that the search drew."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from cogstruct.models.bsl.diffuse import Diffuse
from cogstruct.models.bsl.evidence import Evidence
from cogstruct.models.bsl.predictor import Covariance
from cogstruct.models.bsl.search import Draw, Search


class Posterior:
    """Weights are outputs × voxels, for maps after their own scaling but not the voxels'.

    Their covariance is that of the diffuse part given the clusters, plus that of ``departures``.
    """

    def __init__(self, model: Diffuse, search: Search, draws: Sequence[Draw]) -> None:
        self.model, self.draws, self._rng = model, draws, search.rng
        used = sorted({bump.place for draw in draws for bump in draw.bumps})
        shapes = search.places.weights(used)
        responses = shapes @ model.unscaled
        self._bumps, self._responses = [], []
        for draw in draws:
            rows = np.searchsorted(used, [bump.place for bump in draw.bumps])
            sds = search.sds(draw.bumps)[:, None]
            self._bumps.append(sparse.csr_array(shapes[rows] * sds))
            self._responses.append(responses[rows] * sds)
        evidences = [
            Evidence(model.spectrum, draw.ratio, responses)
            for draw, responses in zip(draws, self._responses, strict=True)
        ]
        self._whiteners = [each.whitener for each in evidences]
        self._noises = np.array([each.noise for each in evidences])
        self.heights = [each.whitener.T @ each.fitted for each in evidences]  # in prior SDs
        self.noise = float(self._noises.mean())
        self.weights = self._weights(dict(enumerate(self.heights)))
        residuals = np.mean([each.residuals for each in evidences], axis=0)
        self.scatter = model.spectrum.outcome.T @ residuals

    def diffuse(self) -> tuple[Covariance, np.ndarray]:
        """Its prior C, and F such that its covariance given the clusters is C − C Fᵀ F C."""
        ratios, prior = np.array([draw.ratio for draw in self.draws]), self.model.prior
        variance = float(np.mean(ratios * self._noises))
        learned = self._noises * ratios**2 @ (1 / (1 + np.outer(ratios, self.model.spectrum.power)))
        lengths = np.sqrt(learned / len(ratios)) / variance
        scaled = replace(prior, nugget=variance * prior.nugget, variance=variance * prior.variance)
        return scaled, self.model.values * lengths[:, None].astype(np.float32)

    def variances(self, readout: np.ndarray) -> np.ndarray:
        """After ``readout``: the diffuse prior's, the clusters' prior's, and the posterior's."""
        gains, (before, after) = np.sum(readout**2, axis=0)[:, None], self.diffuse_variances
        added = sum(each.sum(axis=0) for each in self.cluster_variances()) / len(self.draws)
        doubt = sum((readout.T @ each) ** 2 for each in self.departures())
        return np.array([gains * before, gains * added, gains * after + doubt])

    @cached_property
    def diffuse_variances(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each weight: before seeing the outcomes, and after."""
        prior, factor = self.diffuse()
        before = prior.nugget[0] + prior.variance[0]
        after = np.maximum(before - np.sum(prior.times(factor, 0) ** 2, axis=0), 0)
        return before / prior.scale**2, after / prior.scale**2

    def cluster_variances(self) -> Iterator[sparse.csr_array]:
        """For each draw, clusters × voxels: the prior variance that they add."""
        unit = float(self.model.prior.scale.mean())
        return (
            noise / unit**2 * b.astype(float) ** 2
            for b, noise in zip(self._bumps, self._noises, strict=True)
        )

    def departures(self) -> Iterator[np.ndarray]:
        """For each draw: how far its mean lies from the average, and a sample of the error in
        its clusters' heights. Their products sum to the covariance.
        """
        root = np.sqrt(len(self.draws))
        for i, (whitener, heights) in enumerate(zip(self._whiteners, self.heights, strict=True)):
            error = np.sqrt(self._noises[i]) * whitener.T @ self._rng.standard_normal(heights.shape)
            mean = self._weights({i: heights})
            yield (mean - self.weights) / root
            yield (self._weights({i: heights + error}) - mean) / root

    def _weights(self, heights: dict[int, np.ndarray]) -> np.ndarray:
        """The mean over these draws, given their clusters' heights."""
        data, scale = self.model.spectrum, self.model.prior.scale
        clusters = sum(self._bumps[i].T @ each for i, each in heights.items())
        duals = sum(
            (data.outcome - self._responses[i].T @ each)
            / (data.power + 1 / self.draws[i].ratio)[:, None]
            for i, each in heights.items()
        )
        diffuse = np.transpose(duals).astype(np.float32) @ self.model.spread
        return (np.transpose(clusters) / scale.mean() + diffuse / scale) / len(heights)
