import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from cogstruct.models.topics.margin import MarginSolver
from cogstruct.models.topics.medlda import Margin


def problem(n_classes):
    rng = np.random.default_rng(0)
    codes = np.arange(150) % n_classes
    recipes = rng.dirichlet(np.ones(12), n_classes)
    return np.array([rng.dirichlet(1 + 10 * recipes[code]) for code in codes]), codes


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [3, 24])
@pytest.mark.parametrize("C", [0.01, 1, 100])
def test_weights_and_duals_agree_with_liblinear(n_classes, C):
    Z, codes = problem(n_classes)
    peer = LinearSVC(
        multi_class="crammer_singer", fit_intercept=False, C=C, tol=1e-7, random_state=0
    ).fit(Z, codes, compute_sample_weight("balanced", codes))
    solver = MarginSolver(np.eye(n_classes)[codes])
    assert solver.solve(Z, C)
    solver.solve(Z, C, tol=1e-7, max_iter=5000)
    tolerance = 5e-3 * np.abs(peer.coef_).max()
    assert_allclose(solver.weights, peer.coef_, atol=tolerance)
    assert_allclose(
        C * (solver.balance * (solver.labels - solver.duals)).T @ Z, peer.coef_, atol=tolerance
    )


def test_a_warm_start_finishes_where_a_cold_one_cannot():
    Z, codes = problem(3)
    warm, cold = MarginSolver(np.eye(3)[codes]), MarginSolver(np.eye(3)[codes])
    warm.solve(Z, 100, tol=1e-6)
    assert warm.solve(1.001 * Z, 100, max_iter=10)
    assert not cold.solve(1.001 * Z, 100, max_iter=10)


def test_the_tilt_is_the_gradient_of_the_margin_term():
    Z, codes = problem(3)
    margin = Margin(np.eye(3)[codes], 100 * Z, C=1, supervision=0.03)

    def term(assignments):
        margin.solver.solve(assignments, margin.penalty, tol=1e-10, max_iter=20_000)
        return margin.update(assignments)

    nudge = 1e-5 * np.random.default_rng(1).normal(size=Z.shape)
    change = (term(Z + nudge) - term(Z - nudge)) / 2
    term(Z)
    assert change == pytest.approx(np.vdot(margin.tilt, nudge), rel=0.02)
