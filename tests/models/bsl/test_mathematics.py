"""BSL against dense formulas, enumeration and scikit-learn."""

from itertools import islice, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from cogstruct import BSLClassifier, BSLRegressor
from cogstruct.models.bsl import part
from cogstruct.models.bsl.diffuse import Diffuse
from cogstruct.models.bsl.evidence import RATIOS, Evidence
from cogstruct.models.bsl.people import PERSON_VARIANCES, rival_contrasts
from cogstruct.models.bsl.places import Places
from cogstruct.models.bsl.posterior import Posterior
from cogstruct.models.bsl.predictor import Covariance
from cogstruct.models.bsl.search import ANOTHER, N_STRENGTHS, Search
from cogstruct.spaces.fourier import PADDING
from cogstruct.spaces.lattice import Lattice

SIZES = pytest.mark.parametrize("n", [20, 60], ids=["few maps", "more maps than voxels"])


def ragged_mask(shape):
    mask = np.random.default_rng(0).random(shape) < 0.8
    mask.flat[[0, -1]] = True
    return mask


def dense_covariance(prior):
    """nugget I + S Bᴴ G B S, with B the unitary DFT of the padded grid, in the maps' units."""
    mask, period = prior.mask, PADDING * max(prior.mask.shape)
    signed = np.fft.fftfreq(period, 1 / period)
    e = np.stack(np.meshgrid(*[signed] * mask.ndim), axis=-1).reshape(-1, mask.ndim)
    B = np.exp(-2j * np.pi * e @ np.argwhere(mask).T / period) / np.sqrt(len(e))
    G = np.exp(-0.5 * ((2 * np.pi * prior.smoothness[0] / period * e) ** 2).sum(axis=1))
    S = np.diag(np.sqrt(prior.variance[0]))
    C = prior.nugget[0] * np.eye(mask.sum()) + S @ (B.conj().T * G / G.mean() @ B).real @ S
    return C / np.outer(prior.scale, prior.scale)


def covariance(mask, nugget, variance, lengths):
    ones = np.ones(mask.sum())
    return Covariance(
        mask, 0 * ones, ones, np.array([nugget]), variance * ones[None], lengths[None]
    )


@pytest.mark.parametrize("shape", [(6, 5), (4, 3, 3)])
@pytest.mark.parametrize("length", [0, 1.3])
def test_the_covariance_equals_the_dense_dft_formula(shape, length):
    mask, rng = ragged_mask(shape), np.random.default_rng(1)
    prior = covariance(mask, 0.3, rng.random(mask.sum()), length * rng.uniform(0.5, 1, len(shape)))
    assert_allclose(prior.times(np.eye(mask.sum()), 0), dense_covariance(prior), atol=1e-10)


@pytest.mark.parametrize("length", [0.4, 1, 3])
def test_nothing_wraps_across_the_volume(length):
    prior = covariance(np.ones((20, 3), bool), 0, 1, np.full(2, length))
    from_the_left_edge = prior.times(np.eye(60), 0)[0].reshape(20, 3)
    assert from_the_left_edge[1, 0] > 0.1
    assert np.abs(from_the_left_edge[-1]).max() < 1e-3


def blob_problem(n, shape=(7, 6), noise=0.5):
    rng, mask = np.random.default_rng(4), ragged_mask(shape)
    weights = np.exp(-np.sum((np.argwhere(mask) - np.array(shape) // 2) ** 2, axis=1) / 2)
    values = 3 + rng.normal(size=(n + 5, mask.sum())) * rng.uniform(1, 2, mask.sum())
    return mask, values[:n], values[:n] @ weights + rng.normal(0, noise, n), values[n:]


def dense_evidence(covariance, outcome):
    """The density of the contrasts that are orthogonal to the mean, at the best σ²."""
    contrasts = null_space(np.ones((1, len(outcome))))
    K, Y = contrasts.T @ covariance @ contrasts, contrasts.T @ outcome
    noise = np.vdot(Y, np.linalg.solve(K, Y)) / Y.size
    log = multivariate_normal(cov=noise * K).logpdf(Y.T).sum()
    return log + Y.size * (1 + np.log(2 * np.pi)) / 2


def diffuse(X, Y, mask, groups=None, rival=0):
    contrasts = list(rival_contrasts(np.arange(len(X)) if groups is None else groups, Y))[rival]
    return Diffuse(X, Y, mask, contrasts, "none", True, 1.2)


@SIZES
@pytest.mark.parametrize("outputs", [1, 3])
def test_the_evidence_and_a_clusters_gain_equal_dense_densities(n, outputs):
    (mask, X, y, _), rng = blob_problem(n), np.random.default_rng(2)
    Y = np.c_[y, rng.normal(size=(n, outputs - 1))]
    model, bumps = diffuse(X, Y, mask), rng.normal(size=(3, mask.sum())) / 5
    responses, ratio = bumps * model.prior.scale @ model.values.T, RATIOS[20]
    two, three = (
        dense_evidence(np.eye(n) + X @ (ratio * dense_covariance(model.prior) + b.T @ b) @ X.T, Y)
        for b in (bumps[:2], bumps)
    )
    logs, _ = model.spectrum.along_ratios(responses[:2])
    assert logs[20] + np.log1p(ratio) == pytest.approx(two, abs=1e-2)
    gain = Evidence(model.spectrum, ratio, responses[:2]).gains(responses[2:] / 2, np.array([4.0]))
    assert gain.item() == pytest.approx(three - two, abs=1e-2)


@pytest.mark.parametrize("rival", range(len(PERSON_VARIANCES)))
def test_the_person_is_a_random_effect(rival):
    mask, X, y, _ = blob_problem(20)
    people = np.repeat(np.arange(6), [1, 2, 2, 4, 5, 6])
    model = diffuse(X, y[:, None], mask, people, rival)
    noise = np.eye(20) + PERSON_VARIANCES[rival] * (people[:, None] == people)
    expected = dense_evidence(
        noise + RATIOS[20] * X @ dense_covariance(model.prior) @ X.T, y[:, None]
    )
    found = model.spectrum.along_ratios()[0][20] + model.contrasts.log_rest(y[:, None])
    assert found + np.log1p(RATIOS[20]) == pytest.approx(expected, abs=1e-2)


def test_the_sampler_agrees_with_the_enumeration_of_all_priors():
    mask, X, y, _ = blob_problem(25, shape=(4,), noise=5)
    model = diffuse(X, y[:, None], mask)
    places = Places(Lattice(mask, mask.sum()), model.unscaled, np.ones(len(model.values)))
    search = Search(model.spectrum, places, 2, np.random.default_rng(0))
    clusters = list(product(range(len(places.kinds)), range(N_STRENGTHS)))
    logs, summaries = [], []
    for chosen in [(), *product(clusters), *product(clusters, clusters)]:
        where, strengths = np.array(chosen, int).reshape(-1, 2).T
        prior = np.prod(ANOTHER * np.exp(places.log_prior[where]) / N_STRENGTHS)
        if len(chosen) == 2:  # the second repeats the first's width or strength half of the time
            prior *= (1 + 3 * (np.ptp(places.kinds[where]) == 0)) / 2
            prior *= (1 + N_STRENGTHS * (np.ptp(strengths) == 0)) / 2
        responses = places.responses[where] * np.sqrt(search.variances[strengths, None])
        logs.append(model.spectrum.along_ratios(responses)[0] + np.log(prior))
        summaries.append(np.bincount(places.cells[where], minlength=4))
    exact = softmax(np.array(logs))
    draws = list(islice(search.chain(1.0), 1500))
    centres = [places.cells[[bump.place for bump in draw.bumps]] for draw in draws]
    counts = np.mean([np.bincount(each, minlength=4) for each in centres], axis=0)
    assert_allclose(counts, exact.sum(axis=1) @ summaries, atol=0.05)
    ratio = np.mean([np.log(draw.ratio) for draw in draws])
    assert ratio == pytest.approx(exact.sum(axis=0) @ np.log(RATIOS), abs=0.4)


@SIZES
def test_regression_is_the_average_of_dense_gaussian_processes(n, monkeypatch):
    seen = []
    monkeypatch.setattr(part, "Posterior", lambda *given: seen.append(given) or Posterior(*given))
    mask, X, y, new = blob_problem(n)
    model = BSLRegressor(mask, standardize=True, scaling="none").fit(X, y, groups=np.arange(n))
    (chosen, search, draws), centred = seen[-1], X - X.mean(axis=0)
    assert model.clusters_
    means, covariances, priors, noises = [], [], [], []
    for draw in draws:
        where, places = [bump.place for bump in draw.bumps], search.places
        points = np.argwhere(mask)
        offsets = (points - points[places.cells[where], None]) / places.widths[where, None, None]
        heights = places.heights[where] * search.sds(draw.bumps) / chosen.prior.scale.mean()
        bumps = heights[:, None] * np.exp(-np.sum(offsets**2, axis=2) / 2)
        C = draw.ratio * dense_covariance(chosen.prior) + bumps.T @ bumps
        inverse = np.linalg.inv(np.eye(n) + centred @ C @ centred.T)
        noises.append(noise := (y - y.mean()) @ inverse @ (y - y.mean()) / (n - 1))
        means.append(C @ centred.T @ inverse @ y)
        covariances.append(noise * (C - C @ centred.T @ inverse @ centred @ C))
        priors.append(noise * C.diagonal())
    total = np.mean(covariances, axis=0) + np.cov(np.transpose(means), bias=True)
    assert_allclose(model.coef_, np.mean(means, axis=0), atol=1e-3)
    assert_allclose(model.prior_variance_, np.mean(priors, axis=0), rtol=1e-2)
    assert_allclose(model.coef_std_, np.sqrt(total.diagonal()), rtol=0.25)  # from 100 samples
    mean, sd = model.predict(new, return_std=True)
    new = new - X.mean(axis=0)
    assert_allclose(mean, new @ model.coef_ + y.mean(), rtol=1e-5)
    assert_allclose(sd**2, np.vecdot(new @ total, new) + np.mean(noises) * (1 + 1 / n), rtol=0.2)


def test_with_many_maps_the_classifier_is_discriminant_analysis_for_equal_classes():
    rng = np.random.default_rng(5)
    labels = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    X = (rng.normal(size=(900, 5)) + rng.normal(size=(3, 5))[labels]) @ (np.eye(5) + 0.3)
    ours = BSLClassifier(sparsity=False, scaling="none", calibrate=False).fit(X, labels)
    peer = LinearDiscriminantAnalysis().fit(X, labels)
    expected = softmax(peer.decision_function(X) - np.log(peer.priors_), axis=1)
    assert_allclose(ours.predict_proba(X), expected, atol=0.03)
