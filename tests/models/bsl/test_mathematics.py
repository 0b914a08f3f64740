"""BSL against dense formulas and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag, null_space
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from cogstruct import BSLClassifier, BSLRegressor
from cogstruct.models.bsl.evidence import INTERCEPT_VARIANCE, Gaussian, Softmax
from cogstruct.models.bsl.kernel import Kernel
from cogstruct.models.bsl.prior import Prior
from cogstruct.models.bsl.search import Search
from cogstruct.models.bsl.smoothness import PADDING
from cogstruct.spaces.lattice import Lattice


def ragged_mask(shape):
    mask = np.random.default_rng(0).random(shape) < 0.8
    mask.flat[[0, -1]] = True
    return mask


def random_prior(lattice, rng):
    prior = Prior.diffuse(lattice, 0.3, 0.2, smooth=True)
    for _ in range(2):
        prior = prior.with_cluster(2.0, rng.choice(lattice.points), 1.3)
    return replace(prior, theta=prior.theta + rng.normal(0, 0.2, len(prior.theta)))


def dense_covariance(mask, nugget, variance, lengths):
    """nugget I + S Bᴴ G B S, with B the unitary DFT of the padded grid."""
    period = PADDING * max(mask.shape)
    signed = np.fft.fftfreq(period, 1 / period)
    e = np.stack(np.meshgrid(*[signed] * mask.ndim), axis=-1).reshape(-1, mask.ndim)
    B = np.exp(-2j * np.pi * e @ np.argwhere(mask).T / period) / np.sqrt(len(e))
    psi = (period / (2 * np.pi * lengths)) ** 2
    G = np.exp(-0.5 * (e**2 / psi).sum(axis=1))
    S = np.diag(np.sqrt(variance))
    return nugget * np.eye(mask.sum()) + S @ (B.conj().T * G / G.mean() @ B).real @ S


def fitted_covariance(model, output=0):
    parts = (model.nugget_, model.variance_, model.smoothness_)
    C = dense_covariance(model.mask, *(part[output] for part in parts))
    return C / np.outer(model.scale_, model.scale_)


@pytest.mark.parametrize("shape", [(6, 5), (4, 3, 3)])
def test_the_covariance_equals_the_dense_dft_formula(shape):
    mask = ragged_mask(shape)
    lattice = Lattice(mask, mask.sum())
    prior = random_prior(lattice, np.random.default_rng(1))
    variance = np.full(mask.sum(), np.exp(prior.theta[1]))
    for cluster, (centre, covariance) in zip(prior.clusters, prior.shapes(), strict=True):
        bell = multivariate_normal(centre, covariance)
        variance += np.exp(cluster[0]) * bell.pdf(np.argwhere(mask)) / bell.pdf(centre)
    expected = dense_covariance(mask, prior.nugget, variance, prior.lengths)
    assert_allclose(Kernel(np.eye(mask.sum()), lattice)(prior)[0], expected, atol=1e-10)


@pytest.mark.parametrize("length", [0.4, 1, 3])
def test_nothing_wraps_across_the_volume(length):
    lattice = Lattice(np.ones((20, 3), bool), 60)
    prior = Prior(lattice, np.log([1e-12, 1, length, length]))
    from_the_left_edge = Kernel(np.eye(60), lattice)(prior)[0][0].reshape(20, 3)
    assert from_the_left_edge[1, 0] > 0.1
    assert np.abs(from_the_left_edge[-1]).max() < 1e-3


@pytest.mark.parametrize("shape", [(6, 5), (4, 3, 5)])
@pytest.mark.parametrize("outputs, n_priors", [(1, 1), (3, 3), (3, 1)])
def test_every_gradient_matches_finite_differences(shape, outputs, n_priors):
    rng, mask = np.random.default_rng(2), ragged_mask(shape)
    lattice, values = Lattice(mask, mask.sum()), rng.normal(size=(15, mask.sum())) / 3
    target = rng.normal(size=15)
    likelihood = (
        Softmax(np.eye(3)[:, np.arange(15) % 3], 1e-12)
        if outputs > 1
        else Gaussian(target - target.mean())
    )
    search = Search(Kernel(values - values.mean(axis=0), lattice), likelihood, max_iter=1)
    priors = [random_prior(lattice, rng) for _ in range(n_priors)]
    point = np.concatenate([likelihood.start, *(prior.theta for prior in priors)])

    def at(point):
        own, thetas = np.split(point, [len(likelihood.start)])
        return search.evaluate([Prior(lattice, theta) for theta in np.split(thetas, n_priors)], own)

    steps = 1e-3 * np.eye(len(point))
    differences = [(at(point + h)[0].objective - at(point - h)[0].objective) / 2e-3 for h in steps]
    assert_allclose(at(point)[1], differences, atol=2e-3, rtol=1e-3)


def test_the_evidence_is_the_density_of_the_contrasts():
    rng = np.random.default_rng(3)
    values, target = rng.normal(size=(12, 30)), rng.normal(size=12)
    values, target = values - values.mean(axis=0), target - target.mean()
    K, contrasts = values @ values.T, null_space(np.ones((1, 12)))
    density = multivariate_normal(cov=contrasts.T @ K @ contrasts + 0.4 * np.eye(11))
    evidence = Gaussian(target)([K], np.log([0.4]))
    assert evidence.log == pytest.approx(density.logpdf(target @ contrasts) + np.log(0.4))


def blob_problem(n):
    rng, mask = np.random.default_rng(4), ragged_mask((7, 6))
    weights = np.exp(-np.sum((np.argwhere(mask) - [2, 3]) ** 2, axis=1) / 2)
    values = 3 + rng.normal(size=(n + 5, mask.sum())) * rng.uniform(1, 2, mask.sum())
    return mask, values[:n], values[:n] @ weights + rng.normal(0, 0.5, n), values[n:]


@pytest.mark.parametrize("n", [25, 60], ids=["few maps", "more maps than voxels"])
def test_regression_equals_a_dense_gaussian_process(n):
    mask, X, y, new = blob_problem(n)
    model = BSLRegressor(mask).fit(X, y, groups=np.arange(n))
    assert model.clusters_
    C, noise, flat = fitted_covariance(model) * y.var(), model.noise_variance_, 1e7
    K_y = X @ C @ X.T + flat + noise * np.eye(n)
    cross = new @ C @ X.T + flat
    variance = np.diag(new @ C @ new.T + flat - cross @ np.linalg.solve(K_y, cross.T)) + noise
    mean, sd = model.predict(new, return_std=True)
    assert_allclose(mean, cross @ np.linalg.solve(K_y, y), rtol=1e-4)
    assert_allclose(sd, np.sqrt(variance), rtol=1e-4)
    centred = X - X.mean(axis=0)
    posterior = np.linalg.inv(np.linalg.inv(C) + centred.T @ centred / noise)
    assert_allclose(model.coef_, posterior @ centred.T @ y / noise, atol=1e-6)
    assert_allclose(model.coef_std_, np.sqrt(posterior.diagonal()), rtol=1e-4)
    assert_allclose(model.prior_variance_, C.diagonal())


@pytest.mark.parametrize("n", [24, 60], ids=["few maps", "more maps than voxels"])
def test_classification_equals_a_dense_laplace_approximation(n):
    mask, X, y, new = blob_problem(n)
    labels = np.digitize(y, np.quantile(y, [0.25, 0.6]))
    model = BSLClassifier(mask).fit(X, labels)
    C = block_diag(*(block_diag(fitted_covariance(model, j), INTERCEPT_VARIANCE) for j in range(3)))
    root, Y = np.linalg.cholesky(C), np.eye(3)[:, labels]
    design, new_design = (
        np.kron(np.eye(3), np.c_[part - X.mean(axis=0), np.ones(len(part))]) for part in (X, new)
    )

    def loss(z):
        f = (design @ root @ z).reshape(3, n)
        value = logsumexp(f, axis=0).sum() - np.vdot(Y, f) + z @ z / 2
        return value, (softmax(f, axis=0) - Y).ravel() @ design @ root + z

    best = minimize(loss, np.zeros(len(C)), jac=True, tol=1e-9)
    weights = root @ best.x
    pi = softmax((design @ weights).reshape(3, n), axis=0)
    stacked = np.vstack([np.diag(row) for row in pi])
    hessian = root.T @ design.T @ (np.diag(pi.ravel()) - stacked @ stacked.T) @ design @ root
    posterior = root @ np.linalg.solve(np.eye(len(C)) + hessian, root.T)
    assert model.log_evidence_ == pytest.approx(
        -best.fun - np.linalg.slogdet(np.eye(len(C)) + hessian)[1] / 2, abs=1e-3
    )
    assert_allclose(model.coef_, weights.reshape(3, -1)[:, :-1], atol=1e-4)
    assert_allclose(
        model.coef_std_, np.sqrt(posterior.diagonal()).reshape(3, -1)[:, :-1], rtol=1e-3
    )
    means, covariances = model.latent(new)
    for i, probabilities in enumerate(model.predict_proba(new)):
        rows = new_design[i :: len(new)]
        assert_allclose(means[i], rows @ weights, atol=1e-3)
        assert_allclose(covariances[i], rows @ posterior @ rows.T, rtol=1e-3, atol=1e-3)
        draws = np.random.default_rng(0).multivariate_normal(means[i], covariances[i], 50_000)
        untempered = softmax(np.log(probabilities) * model.spread_ + model.bias_)
        assert_allclose(untempered, softmax(draws, axis=1).mean(axis=0), atol=0.01)
