"""What the evidence settles before any cluster: scalings, contrasts and smoothness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp

from cogstruct.models.bsl.evidence import Spectrum
from cogstruct.models.bsl.people import Contrasts, rival_contrasts
from cogstruct.models.bsl.predictor import Covariance
from cogstruct.models.scaling import rescaled
from cogstruct.models.training import Training
from cogstruct.spaces.geometry import Mask
from cogstruct.spaces.lattice import geometry_of

LENGTHS = (1.0, 0.0, 0.5, 2.0, 3.5)  # in usual widths of a cluster
NUGGET = 0.1  # the share of a smooth prior's responses that is left to single voxels
STRONG = 3.0  # nats
ENOUGH_MAPS = 1000  # to choose by


@dataclass(frozen=True)
class Diffuse:
    """A Gaussian process on the maps, whose weights are spread over the whole mask."""

    maps: np.ndarray
    outcome: np.ndarray  # maps × outputs
    mask: Mask
    contrasts: Contrasts
    scaling: str  # of each map
    standardize: bool
    length: float  # in voxels
    fixed: Covariance | None = None  # in place of the prior that these would give

    @property
    def prior(self) -> Covariance:
        """Under it, a contrast's response has a variance of 1 on average."""
        return self._solved[0]

    @property
    def spectrum(self) -> Spectrum:
        return self._solved[1]

    @cached_property
    def _solved(self) -> tuple[Covariance, Spectrum]:
        """Together, since both need the blurred maps."""
        outcome, dof = self.contrasts(self.outcome), self.contrasts.dof
        if self.fixed:
            return self.fixed, Spectrum.of(self._rows(self.fixed), outcome, self.fixed, dof)
        values = rescaled(self.maps, self.scaling)
        sd, ones = values.std(axis=0), np.ones((1, values.shape[1]), np.float32)
        # Noisy voxels are damped. Quiet ones, as at the brain's edge, are never amplified.
        scale = np.maximum(sd, np.median(sd[sd > 0])) if self.standardize and sd.any() else ones[0]
        scale = scale * (np.linalg.norm(sd / scale) or 1)
        lengths = np.full((1, 1), self.length)
        smooth = Covariance(self.mask, values.mean(axis=0), scale, 0 * ones[:, 0], ones, lengths)
        rows = self.contrasts(smooth.scaled(values).astype(np.float32))
        blurred = smooth.times(rows, 0)
        nugget, variance = (
            share * dof / max(float(np.vecdot(rows, other).sum()), 1e-6)
            for share, other in ((NUGGET, rows), (1 - NUGGET, blurred))
        )
        prior = replace(smooth, nugget=nugget * ones[:, 0], variance=variance * ones)
        return prior, Spectrum.of(rows, outcome, prior, dof, nugget * rows + variance * blurred)

    @cached_property
    def values(self) -> np.ndarray:
        """The spectrum's rows × scaled voxels."""
        return self.spectrum.rotation @ self._rows(self.prior)

    @cached_property
    def spread(self) -> np.ndarray:
        """``values`` times the prior's covariance."""
        return self.prior.times(self.values, 0)

    @cached_property
    def unscaled(self) -> np.ndarray:
        """Voxels × rows, without the voxels' scaling: clusters are smooth in the maps' units."""
        scale = self.prior.scale
        return np.ascontiguousarray((self.values * (scale / scale.mean()).astype(np.float32)).T)

    @cached_property
    def log(self) -> float:
        return logsumexp(self.spectrum.along_ratios()[0]) + self.contrasts.log_rest(self.outcome)

    def whole(self, noise: float) -> Self:
        """The same prior, on every comparison of the maps."""
        if self.contrasts.is_whole:
            return self
        return replace(self, contrasts=self.contrasts.whole(self.outcome, noise), fixed=self.prior)

    def _rows(self, prior: Covariance) -> np.ndarray:
        scaled = prior.scaled(rescaled(self.maps, self.scaling))
        return self.contrasts(scaled.astype(np.float32))


def likeliest(
    training: Training,
    outcome: np.ndarray,
    mask: Mask,
    scalings: Sequence[str],
    standardize: Sequence[bool],
    smooth: bool,
    rng: np.random.Generator,
) -> Diffuse:
    """One choice after another, on a sample of the people where there are many."""
    maps, groups, removed = training.values, training.groups, training.removed
    lengths = geometry_of(mask, maps.shape[1]).usual_width * np.array(LENGTHS if smooth else [0])
    rows = _sample(groups, outcome, rng)
    rivals = [
        replace(each, removed=None if removed is None else removed[rows])
        for each in rival_contrasts(groups[rows], outcome[rows])
    ]
    choices = {
        "contrasts": rivals,
        "scaling": scalings,
        "standardize": standardize,
        "length": lengths,
    }
    best = Diffuse(maps[rows], outcome[rows], mask, *(first for first, *_ in choices.values()))
    for name, (_, *others) in choices.items():
        # Without its clusters, a model shows too little to be moved from the default by less.
        bar = best.log + STRONG * (name in ("scaling", "standardize"))
        for rival in (replace(best, **{name: other}) for other in others):
            if rival.log > bar:
                best, bar = rival, rival.log
    if rows.all():
        return best
    chosen = next(i for i, rival in enumerate(rivals) if rival is best.contrasts)
    contrasts = replace(list(rival_contrasts(groups, outcome))[chosen], removed=removed)
    return replace(best, maps=maps, outcome=outcome, contrasts=contrasts)


def _sample(groups: np.ndarray, outcome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole people, unless their outcome would not vary in the ways that everyone's does."""
    people = np.unique_inverse(groups).inverse_indices
    rows = rng.permutation(people.max() + 1)[people] < (people.max() + 1) * ENOUGH_MAPS / len(
        people
    )
    some, everyone = (
        [(each.within, each.between.any()) for each in rival_contrasts(groups[part], outcome[part])]
        for part in (rows, slice(None))
    )
    return rows | (some != everyone)
