"""One search, from maps and coded outcomes to the posterior and its regions."""

from collections.abc import Iterator

import numpy as np

from cogstruct.models.bsl.diffuse import Diffuse
from cogstruct.models.bsl.evidence import RATIOS, Evidence
from cogstruct.models.bsl.places import Places
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.bsl.regions import Regions
from cogstruct.models.bsl.search import Draw, Search
from cogstruct.models.bsl.support import tested
from cogstruct.models.scaling import unit
from cogstruct.models.training import Cluster
from cogstruct.spaces.lattice import geometry_of

# With more clusters than this allows, many unrelated sets of them fit the maps exactly.
MAPS_PER_CLUSTER = 8
MUTED = 0.03  # a diffuse prior hides clusters by explaining them in part, so one chain mutes it
STEPS_PER_ITERATION, N_DRAWS = 10, 50  # of each chain
ROUNDS = (0.2, 0.3, 0.5)  # shares of the steps
AGREED = 0.98  # the correlation between the chains' weights at which more rounds add nothing


class Part:
    """Classes that differ both between people and within them have a part for each."""

    def __init__(
        self, model: Diffuse, max_clusters: int, n_iterations: int, rng: np.random.Generator
    ) -> None:
        self.model, data = model, model.spectrum
        start = Evidence(data, RATIOS[data.along_ratios()[0].argmax()])
        places = Places(geometry_of(model.mask, len(model.unscaled)), model.unscaled, start.damping)
        n_slots = min(max_clusters, 1 + data.dof // MAPS_PER_CLUSTER)
        self.search = Search(data, places, n_slots, rng)
        self.draws = self._drawn(start.ratio, STEPS_PER_ITERATION * n_iterations * bool(n_slots))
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

    def clusters(self, readout: np.ndarray, n_parts: int, untested: bool) -> list[Cluster]:
        regions = Regions(self.search.places, self.posterior, readout).listed()
        if untested:
            return [cluster for cluster, _ in regions]
        return tested(regions, self.search, self.draws, self.model.contrasts, n_parts)

    def _drawn(self, ratio: float, n_steps: int) -> list[Draw]:
        """As many from a chain that starts with clusters as from one that starts diffuse."""
        chains = [self.search.chain(start) for start in (MUTED * ratio, ratio)]
        draws: list[list[Draw]] = [[], []]
        self.share_run = 0.0  # of its steps
        for share in ROUNDS:
            self.share_run += share
            for chain, so_far in zip(chains, draws, strict=True):
                so_far += _steps(chain, share * n_steps)
            kept = [each[len(each) // 4 :] for each in draws]
            n = min(N_DRAWS, *map(len, kept))
            first, second = ([each[i * len(each) // n] for i in range(n)] for each in kept)
            if share == ROUNDS[-1] or self._agreement(first, second) > AGREED:
                break
        return first + second

    def _agreement(self, *chains: list[Draw]) -> float:
        weights = [Posterior(self.model, self.search, each).weights.ravel() for each in chains]
        return float(np.vdot(*unit(np.array(weights))))


def _steps(chain: Iterator[Draw], n_steps: float) -> Iterator[Draw]:
    """A sweep takes a step per cluster, so few clusters get many sweeps."""
    while n_steps >= 0:
        yield (draw := next(chain))
        n_steps -= max(len(draw.bumps) + 3, 10)
