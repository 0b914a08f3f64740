"""From the clusters of many draws to a list of regions, with how sure each is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from cogstruct.models.bsl.evidence import Evidence
from cogstruct.models.bsl.people import Contrasts
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.bsl.search import Search, log_sum

LISTED = 0.2  # the share of draws that must have a cluster there
N_SHUFFLES, ALPHA = 199, 0.05


def regions(
    search: Search, posterior: Posterior, readout: np.ndarray, contrasts: Contrasts
) -> list[dict[str, Any]]:
    """The best supported first. ``readout`` takes the outputs to what the user asked for."""
    places, draws = search.places, posterior.draws
    bumps = [bump for draw in draws for bump in draw.bumps]
    if not bumps:
        return []
    owners = np.repeat(np.arange(len(draws)), [len(draw.bumps) for draw in draws])
    where = np.array([bump.place for bump in bumps])
    centres, widths = places.centres[where], places.widths[where]
    covariances = widths[:, None, None] ** 2 * np.eye(centres.shape[1])
    variances = list(posterior.cluster_variances())
    totals = np.concatenate([each.sum(axis=1) for each in variances])
    peaks = np.concatenate([each.max(axis=1).toarray() for each in variances if each.shape[0]])
    effects = np.vstack(posterior.heights) @ readout * np.sqrt(totals)[:, None]
    whole = totals.sum() + len(draws) * posterior.diffuse_variances()[0].sum()
    found = []
    for seed, members in _gathered(centres, places.radii[where], owners, len(draws)):
        centre = np.average(centres[members], axis=0, weights=totals[members])
        offsets, effect = centres[members] - centre, effects[members].sum(axis=0)
        spreads = covariances[members] + offsets[:, :, None] * offsets[:, None]
        output = int(np.argmax(np.abs(effect + 1e-3 * np.abs(effect))))  # of two, the positive
        near = places.near(where[seed])
        found.append(
            {
                "output": output,
                "sign": 1 if effect[output] > 0 else -1,
                "centre": centre + places.lattice.origin,
                "covariance": np.average(spreads, axis=0, weights=totals[members]),
                "weight": float(
                    peaks[members].sum() / len(draws) * np.sum(readout[:, output] ** 2)
                ),
                "share": float(totals[members].sum() / whole),
                "probability": len(set(owners[members])) / len(draws),
                "gain": _gain(search, posterior, {bumps[i] for i in members}, near),
            }
        )
    if found:
        null = _shuffled_gains(search, float(np.median([d.ratio for d in draws])), contrasts)
        for region in found:
            p_value = (1 + int(np.sum(null >= region["gain"]))) / (1 + len(null))
            region |= {
                "p_value": p_value,
                "supported": p_value <= ALPHA and region["probability"] >= 0.5,
            }
    return sorted(found, key=lambda region: -region["gain"])


def _gathered(
    centres: np.ndarray, radii: np.ndarray, owners: np.ndarray, n_draws: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Again and again, the cluster that most draws have one near, and those that are near it."""
    closeness = np.maximum(1 - (cdist(centres, centres) / radii[:, None]) ** 2, 0)
    starts = np.unique(owners, return_index=True)[1]
    while closeness.any():
        seed = int(np.maximum.reduceat(closeness, starts, axis=1).sum(axis=1).argmax())
        members = np.flatnonzero(closeness[seed])
        if len(set(owners[members])) < LISTED * n_draws:
            return
        yield seed, members
        closeness[members] = closeness[:, members] = 0


def _gain(search: Search, posterior: Posterior, members: set[Any], near: np.ndarray) -> float:
    """The log Bayes factor for a cluster here, less the cost of searching the whole mask.

    It is pooled over draws as a probability, so that it stays low where a rival set of clusters
    does as well without this one.
    """
    places, gains = search.places, []
    responses = places.responses[near].astype(float)
    for draw in posterior.draws:
        others = search.responses([bump for bump in draw.bumps if bump not in members])
        evidence = Evidence(search.data, draw.ratio, others)
        each = _over_strengths(evidence.gains(responses, search.variances))
        gains.append(log_sum(each + places.log_prior[near]))
    doubts = np.logaddexp(0, gains)
    return float(log_sum(gains - doubts) - log_sum(-doubts))


def _shuffled_gains(search: Search, ratio: float, contrasts: Contrasts) -> np.ndarray:
    """The best region's gain, with the outcome shuffled after the diffuse part is taken out of
    it. The outcome keeps its own skew and outliers, and the maps their rare voxels.
    """
    places, rotation, evidence = search.places, search.data.rotation, Evidence(search.data, ratio)
    root = np.sqrt(evidence.damping, dtype=rotation.dtype)[:, None]
    white = rotation.T @ (root * search.data.outcome).astype(rotation.dtype)
    novelty, best = places.power(evidence.damping), []
    for batch in np.array_split(np.arange(N_SHUFFLES), 10):
        shuffled = np.hstack([contrasts.shuffled(white, search.rng) for _ in batch])
        fits = places.responses @ (root * (rotation @ shuffled.astype(rotation.dtype)))
        for fit in np.hsplit(fits, len(batch)):
            gains = _over_strengths(evidence.gains_from(fit, novelty, search.variances))
            gains += places.log_prior
            best.append(log_sum(gains[places.near(int(gains.argmax()))]))
    return np.array(best)


def _over_strengths(gains: np.ndarray) -> np.ndarray:
    return log_sum(gains) - np.log(len(gains))
