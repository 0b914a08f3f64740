"""The E-step of LDA, D-LDA and MedLDA: all maps at once, by float32 matrix products.

With counts W (maps × words), topics B (topics × words) and N tokens in a map,

    T = exp(ψ(γ) + tilt / N)    R = W / (T B)    γ = α + T ⊙ (R Bᵀ)    statistics = B ⊙ (Tᵀ R)

so the assignment of each word to each topic, φ = T B / (T B summed over topics), is never formed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from cogstruct.models.scaling import shares

BLOCK_CELLS = 2**18
# T is floored here so that its products with B stay clear of denormals, which are very slow.
LOG_FLOOR = -35.0
TEST_SWEEPS = 30


class Expectations(NamedTuple):
    tokens: np.ndarray  # maps × topics: γ − α
    statistics: np.ndarray  # topics × words
    bound: float  # at the given B, the new φ and the new γ
    likelihood: float  # of the words alone, with proportions in the ratio of T


def dirichlet_terms(tokens: np.ndarray, alpha: float) -> float:
    """The terms of the bound that hold the proportions, at their optimum γ = α + tokens."""
    n_topics = tokens.shape[1]
    prior = gammaln(n_topics * alpha) - n_topics * gammaln(alpha)
    gamma = alpha + tokens
    return float(len(gamma) * prior + gammaln(gamma).sum() - gammaln(gamma.sum(axis=1)).sum())


def blocks(counts: np.ndarray) -> Iterator[slice]:
    """Runs of maps small enough for the cache, and large enough for fast products."""
    n_blocks = -(-len(counts) // max(128, BLOCK_CELLS // counts.shape[1]))
    size = -(-len(counts) // n_blocks)
    return (slice(start, start + size) for start in range(0, len(counts), size))


def one_topic_likelihood(counts: np.ndarray) -> float:
    """The words' log likelihood if all maps had the same frequencies."""
    frequencies = counts.sum(axis=0, dtype=float)
    return float(xlogy(frequencies, shares(frequencies[None])[0]).sum())


def topic_weights(log_weights: np.ndarray) -> np.ndarray:
    """T, scaled to a largest entry of 1 in each map; the scale cancels in φ."""
    shifted = log_weights - log_weights.max(axis=1, keepdims=True)
    return np.exp(np.maximum(shifted, LOG_FLOOR), dtype=np.float32)


def sweep(counts: np.ndarray, topics: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    """The tokens that each map gives to each topic, after one label-free update of φ."""
    T = topic_weights(digamma(gamma))
    R = T @ topics
    np.divide(counts, R, out=R)
    return T * (R @ topics.T)


def e_step(
    counts: np.ndarray,
    topics: np.ndarray,
    gamma: np.ndarray,
    alpha: float,
    tilt: np.ndarray | float = 0.0,
    with_bound: bool = True,
) -> Expectations:
    """One sweep that also gathers what the M-step needs. ``tilt`` is per token."""
    expected_log = digamma(gamma)
    T = topic_weights(expected_log + tilt)
    tokens, statistics, bound = np.empty(gamma.shape), np.zeros_like(topics), 0.0
    for rows in blocks(counts):
        P = T[rows] @ topics
        if with_bound:
            bound += np.vecdot(counts[rows], np.log(P)).sum(dtype=np.float64)
        R = np.divide(counts[rows], P, out=P)
        tokens[rows] = T[rows] * (R @ topics.T)
        statistics += T[rows].T @ R
    statistics *= topics
    if not with_bound:
        return Expectations(tokens, statistics, np.nan, np.nan)
    likelihood = bound - tokens.sum(axis=1) @ np.log(T.sum(axis=1, dtype=np.float64))
    # Σ φ (log B − log φ) = Σ W log(T B) − Σ tokens log T
    bound -= np.vdot(tokens, np.log(T, dtype=np.float64))
    return Expectations(tokens, statistics, bound + dirichlet_terms(tokens, alpha), likelihood)


def infer(counts: np.ndarray, topics: np.ndarray, alpha: float) -> np.ndarray:
    """Tokens per topic of new maps. Every map gets the same sweeps, whatever its batch."""
    tokens = np.empty((len(counts), len(topics)))
    for rows in blocks(counts):
        gamma = previous = np.ones_like(tokens[rows])
        for step in range(TEST_SWEEPS):
            tokens[rows] = sweep(counts[rows], topics, gamma)
            current = alpha + tokens[rows]
            momentum = min(step / (step + 3), 0.85)
            gamma = alpha + tokens[rows] * np.clip(current / previous, 0.5, 2) ** momentum
            previous = current
    return tokens
