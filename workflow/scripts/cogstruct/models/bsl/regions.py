"""From the clusters of many draws to one list of regions."""

from collections.abc import Iterator

import numpy as np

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
        found: list[tuple[Cluster, np.ndarray]] = []
        for own in self._gathered():
            cluster = self._cluster(own)
            for i, (other, its_own) in enumerate(found):
                if cluster.meets(other):
                    found[i] = self._cluster(own | its_own), own | its_own
                    break
            else:
                found.append((cluster, own))
        return found

    def _gathered(self) -> Iterator[np.ndarray]:
        """Again and again, the free places around the one that most draws have a bump near."""
        places, free = self.places, np.ones(len(self.places.kinds), bool)
        while (left := np.flatnonzero(free[self.where])).size:
            where, seeds = self.where[left], np.unique(self.where[left])
            closeness = places.closeness(seeds, where)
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
        centre, scatter, distances = self.places.geometry.moments(self.places.cells[where], totals)
        width = np.average(self.places.widths[where] ** 2, weights=totals)
        sizes = np.abs(effect + 0.02 * np.abs(effect))  # of equals, the first positive one
        output = int(np.argmax(sizes >= 0.99 * sizes.max()))
        return Cluster(
            output,
            unit(effect[None])[0],
            centre,
            scatter + width * np.eye(len(scatter)),
            float(self.peaks[members].sum() / self.n_draws * np.sum(self.readout[:, output] ** 2)),
            float(totals.sum() / self.whole),
            self._probability(own),
            distances=distances,
        )
