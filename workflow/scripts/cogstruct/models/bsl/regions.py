"""From the clusters of many draws to one list of regions."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from cogstruct.models.bsl.places import Places
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.scaling import unit
from cogstruct.models.training import Cluster

LISTED = 0.2  # the share of draws that must have a cluster there


class Regions:
    """``readout`` takes the outputs to what the user asked for. Arrays have a row per bump."""

    def __init__(self, places: Places, posterior: Posterior, readout: np.ndarray) -> None:
        self.places, self.n_draws, self.readout = places, len(posterior.draws), readout
        counts = [len(draw.bumps) for draw in posterior.draws]
        self.owners = np.repeat(np.arange(self.n_draws), counts)
        self.where = np.array([b.place for draw in posterior.draws for b in draw.bumps], int)
        variances = list(posterior.cluster_variances())
        self.totals = np.concatenate([each.sum(axis=1) for each in variances])
        self.peaks = np.array([row.max() for each in variances for row in each])
        self.effects = np.vstack(posterior.heights) @ readout * np.sqrt(self.totals)[:, None]
        self.whole = self.totals.sum() + self.n_draws * posterior.diffuse_variances[0].sum()

    def listed(self) -> list[tuple[Cluster, np.ndarray]]:
        """Each with the places that count as its own. Round pieces of one region are joined."""
        found: list[np.ndarray] = []
        for own in self._gathered():
            for other in found:
                if self._cluster(own).meets(self._cluster(other)):
                    other |= own
                    break
            else:
                found.append(own)
        return [(self._cluster(own), own) for own in found]

    def _gathered(self) -> Iterator[np.ndarray]:
        """Again and again, the free places around the one that most draws have a bump near."""
        places, free = self.places, np.ones(len(self.places.kinds), bool)
        while (left := np.flatnonzero(free[self.where])).size:
            where, seeds = self.where[left], np.unique(self.where[left])
            distances = cdist(places.centres[seeds], places.centres[where])
            closeness = np.maximum(1 - (distances / places.radii[seeds, None]) ** 2, 0)
            starts = np.unique(self.owners[left], return_index=True)[1]
            votes = np.maximum.reduceat(closeness, starts, axis=1).sum(axis=1)
            own = free & places.near(seeds[votes.argmax()])
            if self._probability(own) < LISTED:
                return
            yield own
            free &= ~own

    def _probability(self, own: np.ndarray) -> float:
        return len(set(self.owners[own[self.where]])) / self.n_draws

    def _cluster(self, own: np.ndarray) -> Cluster:
        """The Gaussian with the mean and covariance of its bumps' weights, over all draws."""
        members = own[self.where]
        effect = self.effects[members].sum(axis=0)
        where, totals = self.where[members], self.totals[members]
        centres = self.places.centres[where]
        width = np.average(self.places.widths[where] ** 2, weights=totals)
        scatter = np.atleast_2d(np.cov(centres.T, aweights=totals, bias=True))
        sizes = np.abs(effect + 0.02 * np.abs(effect))  # of equals, the first positive one
        output = int(np.argmax(sizes >= 0.99 * sizes.max()))
        return Cluster(
            output,
            unit(effect[None])[0],
            np.average(centres, axis=0, weights=totals) + self.places.lattice.origin,
            scatter + width * np.eye(len(scatter)),
            float(self.peaks[members].sum() / self.n_draws * np.sum(self.readout[:, output] ** 2)),
            float(totals.sum() / self.whole),
            self._probability(own),
        )
