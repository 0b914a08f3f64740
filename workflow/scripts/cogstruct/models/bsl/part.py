"""One search, from maps and coded outcomes to the posterior and its regions."""

import numpy as np

from cogstruct.models.bsl.diffuse import Diffuse
from cogstruct.models.bsl.evidence import RATIOS, Evidence
from cogstruct.models.bsl.places import Places
from cogstruct.models.bsl.posterior import Posterior, relative
from cogstruct.models.bsl.regions import Regions
from cogstruct.models.bsl.search import Search
from cogstruct.models.bsl.support import tested
from cogstruct.models.training import Cluster
from cogstruct.spaces.lattice import Lattice

# With more clusters than this allows, many unrelated sets of them fit the maps exactly.
MAPS_PER_CLUSTER = 8


class Part:
    """Classes that differ both between people and within them have a part for each."""

    def __init__(
        self, model: Diffuse, max_clusters: int, n_iterations: int, rng: np.random.Generator
    ) -> None:
        self.model, data = model, model.spectrum
        start = Evidence(data, RATIOS[data.along_ratios()[0].argmax()])
        values = model.values * relative(model.prior.scale)
        places = Places(Lattice(model.mask, values.shape[1]), values, start.damping)
        n_slots = min(max_clusters, 1 + data.dof // MAPS_PER_CLUSTER)
        self.search = Search(data, places, n_slots, rng)
        self.draws = self.search.draws(start.ratio, n_iterations)
        noise = float(np.mean([draw.noise for draw in self.draws]))
        self.posterior = Posterior(model.whole(noise), self.search, self.draws)

    @property
    def log_evidence(self) -> float:
        return float(np.mean([draw.log for draw in self.draws]))

    @property
    def chains_agree(self) -> bool:
        """In their evidence, within its swings."""
        logs = np.reshape([draw.log for draw in self.draws], (2, -1))
        return bool(np.ptp(logs.mean(axis=1)) <= 3 * logs.std(axis=1).max() + 1)

    @property
    def explained(self) -> float:
        total = np.sum(self.posterior.model.spectrum.outcome**2) + 1e-30
        return float(1 - self.posterior.scatter.trace() / total)

    def clusters(self, readout: np.ndarray, n_parts: int) -> list[Cluster]:
        regions = Regions(self.search.places, self.posterior, readout).listed()
        return tested(regions, self.search, self.draws, self.model.contrasts, n_parts)
