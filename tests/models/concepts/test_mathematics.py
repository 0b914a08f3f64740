import numpy as np
import pytest
from scipy.optimize import approx_fprime, lsq_linear, minimize

from cogstruct.models.concepts import factors, readout
from cogstruct.models.concepts.noise import Classes
from cogstruct.models.concepts.predictor import non_negative

rng = np.random.default_rng(0)


def test_loadings_solve_the_dense_generalised_least_squares_problem():
    values, codes = rng.normal(size=(30, 50)), np.arange(30) % 3
    topics, new = rng.normal(size=(4, 50)), rng.normal(size=(5, 50))
    classes = Classes(values, codes, 3, seed=0)
    scatter = (values - classes.means[codes]).T @ (values - classes.means[codes])
    root = np.linalg.cholesky(np.linalg.inv(scatter / scatter.diagonal().mean() + 3 * np.eye(50))).T
    expected = [lsq_linear(root @ topics.T, root @ x, (0, np.inf), "bvls").x for x in new]
    loadings = non_negative(new, *classes.projection(topics, 3.0))
    assert loadings == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("module", "fit"),
    [
        (factors, lambda X: factors.sparse_basis(X.T, X[:6], np.eye(3), np.zeros(3, bool))),
        (readout, lambda X: readout.concept_weights(X, X[:, :2] > 0.5)),
    ],
)
def test_gradients_match_finite_differences(module, fit, monkeypatch):
    pairs = []

    def checked(loss, start, **options):
        point = start + 0.2 * rng.normal(size=start.shape)
        pairs.append((loss(point)[1], approx_fprime(point, lambda x: loss(x)[0])))
        return minimize(loss, start, **options)

    monkeypatch.setattr(module, "minimize", checked)
    fit(rng.normal(size=(40, 3)))
    [(analytic, numeric)] = pairs
    assert analytic == pytest.approx(numeric, abs=1e-4)
