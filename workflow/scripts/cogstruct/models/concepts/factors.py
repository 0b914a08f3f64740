"""From class means to topics: first the span that tells classes apart, then its sparse basis."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import erf

from cogstruct.models.concepts.naming import concept_contrasts, merged, tie

SOFTNESS = 0.1  # of the topics' sparsity measure, √(topic² + this)
# What a topic pays for class loadings below 0, and for loadings spread over many classes.
NEGATIVITY, SPREAD = 3.0, 0.5


def factorise(
    means: np.ndarray,
    whitened: np.ndarray,
    n_topics: int,
    targets: pd.DataFrame | None,
    assignments: pd.DataFrame | None,
    seeds: Iterable[int],
) -> tuple[np.ndarray, list[str], bool]:
    """Topics × classes mixtures of ``means``, their concepts' names, and whether that converged.

    ``whitened`` is ``means`` times the inverse noise covariance. The two ontologies are to be
    kept predictable, and to be tied to topics.
    """
    gram, contrasts = (whitened @ means.T).astype(float), class_contrasts(len(means))
    if targets is not None:
        contrasts = np.vstack([contrasts, concept_contrasts(merged(targets))])
    span = discriminant_span(gram, contrasts, n_topics)
    maps = span @ means
    power, vectors = np.linalg.eigh(maps @ maps.T / maps.shape[1])
    if not power[-1] > 0:
        return span.astype(np.float32), [""] * len(span), True
    root = np.sqrt(np.maximum(power, 1e-9 * power[-1]))
    sphere, usage = (vectors / root).T, gram @ span.T @ (vectors * root)
    maps, free = (sphere @ maps).astype(np.float32), np.zeros(len(span), bool)

    def from_seed(seed: int) -> tuple[np.ndarray, float, bool]:
        # About the optimum's length. At 1, a first step of unit length can end at Q = 0.
        start = 0.7 * np.linalg.qr(np.random.default_rng(seed).normal(size=sphere.shape))[0]
        unsigned = sparse_basis(maps, usage, start, free, negativity=0)[0]
        return sparse_basis(
            maps, usage, unsigned * np.copysign(1, np.sum((usage @ unsigned) ** 3, axis=0)), free
        )

    basis, _, converged = min(map(from_seed, seeds), key=lambda found: found[1])
    names = [""] * len(basis)
    if assignments is not None:
        basis, names = tie(usage, basis, merged(assignments))
        basis, _, converged = sparse_basis(maps, usage, basis, np.array(names) != "")
    order = np.argsort(-(usage @ basis).sum(axis=0) * np.linalg.norm(np.linalg.inv(basis), axis=1))
    mixing = np.linalg.solve(basis, sphere @ span)[order]
    return mixing.astype(np.float32), [names[k] for k in order], converged


def discriminant_span(gram: np.ndarray, contrasts: np.ndarray, n_topics: int) -> np.ndarray:
    """Topics × classes: mixtures of the class means that are orthonormal in the noise's metric.

    ``gram`` holds the means' inner products in that metric, at unit noise. The mixtures keep most
    of the ``contrasts`` (rows over classes), each weighted as by Loog et al. (2001), so that a few
    easy contrasts do not take the topics that hard ones need.
    """
    power, vectors = np.linalg.eigh(gram)
    keep = power >= 1e-6 * power[-1]
    root, vectors = np.sqrt(power[keep] + 1e-30), vectors[:, keep]
    differences = contrasts @ vectors * root
    distances = np.linalg.norm(differences, axis=1) + 1e-12
    weights = erf(distances / np.sqrt(8)) / distances**2
    axes = np.linalg.eigh(differences.T * weights @ differences)[1][:, ::-1][:, :n_topics]
    return (vectors / root @ axes).T


def class_contrasts(n_classes: int) -> np.ndarray:
    """Each class against each other, and against no activity at all."""
    points = np.eye(n_classes + 1, n_classes)
    first, second = np.triu_indices(n_classes + 1, 1)
    return points[first] - points[second]


def sparse_basis(
    maps: np.ndarray,
    usage: np.ndarray,
    start: np.ndarray,
    tied: np.ndarray,
    negativity: float = NEGATIVITY,
) -> tuple[np.ndarray, float, bool]:
    """Q such that the topics Q⁻¹ ``maps`` are sparse and the class loadings ``usage`` Q are ≥ 0.

    This is independent component analysis under a Laplace-like density, with penalties on negative
    and on unselective loadings. The ``tied`` columns of ``start`` may change only in length.
    """
    directions = start / np.linalg.norm(start, axis=0)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        Q = flat.reshape(start.shape)
        inverse = np.linalg.inv(Q)
        topics = inverse.astype(maps.dtype) @ maps
        sizes = np.sqrt(topics**2 + SOFTNESS)
        value = sizes.mean(axis=1, dtype=float).sum() + np.linalg.slogdet(Q)[1]
        gradient = inverse.T @ (np.eye(len(Q)) - (topics / sizes) @ topics.T / maps.shape[1])
        loadings = usage @ Q
        rms = np.sqrt(np.mean(loadings**2, axis=0))
        unit = loadings / rms
        below, magnitudes = np.minimum(unit, 0), np.sqrt(unit**2 + 0.02)
        value += np.sum(negativity * below**2 + SPREAD * magnitudes) / len(unit)
        slope = (2 * negativity * below + SPREAD * unit / magnitudes) / len(unit)
        gradient += usage.T @ ((slope - unit * np.mean(slope * unit, axis=0)) / rms)
        along = directions * np.sum(directions * gradient, axis=0)
        return value, np.where(tied, along, gradient).ravel()

    best = minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 500, "ftol": 1e-6}
    )
    return best.x.reshape(start.shape), best.fun, best.status != 1
