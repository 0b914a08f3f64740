"""Each baseline, worked on the maps' span and folded back, against scikit-learn on the voxels."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from cogstruct.models.linear import elastic_net, logistic, ridge, shrinkage_lda, svm
from cogstruct.models.linear.fitting import SCALINGS
from cogstruct.models.linear.predictor import Linear
from cogstruct.models.scaling import Scaler
from cogstruct.models.training import Training
from cogstruct.validation.trials import Learner, Trial
from null_studies import kind_of

rng = np.random.default_rng(0)
LABELS = np.array(list("aabc"))[np.arange(40) % 4]
VALUES = (rng.normal(size=(40, 60)) + np.outer(LABELS == "b", np.ones(60))) * rng.uniform(1, 5, 60)
NEW = 3 * rng.normal(size=(10, 60))
TARGET = 50 + VALUES[:, :3].sum(axis=1) + rng.normal(size=40)


def fitted(module, outcome, **chosen):
    training = Training(VALUES, outcome, kind_of(outcome), np.arange(40), chosen=chosen)
    [(_, fit)] = module.candidates(training)
    return fit.predictor


@pytest.mark.parametrize("scaling", SCALINGS)
def test_the_svm_agrees_with_scikit_learn(scaling):
    scaler, weights = Scaler(VALUES, scaling), compute_sample_weight("balanced", LABELS)
    peers = [SVC(kernel="linear").fit(scaler(VALUES), c == LABELS, weights) for c in "abc"]
    expected = np.transpose([peer.decision_function(scaler(NEW)) for peer in peers])
    model = fitted(svm, LABELS, scaling=scaling, C=1.0)
    assert model.scores(NEW) == pytest.approx(expected, abs=0.01)


def test_the_svm_gives_each_c_its_own_fit_in_any_order():
    values = Scaler(VALUES, "voxels")(VALUES)
    path = svm.SVM(values, LABELS, 0)
    for C in [*svm.C_GRID, *svm.C_GRID[::-1]]:
        assert path.fit(C).coef == pytest.approx(svm.SVM(values, LABELS, 0).fit(C).coef, abs=0.01)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_logistic_regression_agrees_with_scikit_learn(scaling):
    scaler = Scaler(VALUES, scaling)
    peer = LogisticRegression(tol=1e-8, max_iter=1000, class_weight="balanced")
    # Values √C times as large, under a penalty of 1, give the same fit.
    expected = peer.fit(10**0.5 * scaler(VALUES), LABELS).decision_function(10**0.5 * scaler(NEW))
    model = fitted(logistic, LABELS, scaling=scaling, C=10.0)
    assert model.scores(NEW) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_shrinkage_lda_of_equal_classes_agrees_with_scikit_learn(scaling):
    scaler, labels = Scaler(VALUES, scaling), np.array(list("adbc"))[np.arange(40) % 4]
    peer = LinearDiscriminantAnalysis("lsqr", 0.3).fit(scaler(VALUES), labels)
    model = fitted(shrinkage_lda, labels, scaling=scaling, shrinkage=0.3)
    expected = peer.decision_function(scaler(NEW))
    assert model.scores(NEW) == pytest.approx(expected, abs=0.01)


def test_ridge_agrees_with_scikit_learn():
    scaler = Scaler(VALUES, "voxels")
    expected = Ridge(0.3).fit(scaler(VALUES), TARGET).predict(scaler(NEW))
    assert fitted(ridge, TARGET, scaling="voxels", alpha=0.3).scores(NEW) == pytest.approx(expected)


def test_elastic_net_agrees_with_scikit_learn():
    mean, sd = VALUES.mean(axis=0), VALUES.std(axis=0)
    values, target = (VALUES - mean) / sd, (TARGET - TARGET.mean()) / TARGET.std()
    alpha = 0.2 * np.abs(target @ values).max() / 40 / 0.5
    expected = ElasticNet(alpha, tol=1e-8).fit(values, target).predict((NEW - mean) / sd)
    model = fitted(elastic_net, TARGET, scaling="voxels", l1_ratio=0.5, penalty=0.2)
    assert model.estimate(NEW)[0] == pytest.approx(
        TARGET.mean() + TARGET.std() * expected, abs=0.05
    )


@pytest.mark.filterwarnings("ignore:Liblinear failed")
def test_the_svm_for_many_maps_predicts_as_the_gram_svm_does(monkeypatch):
    values = np.random.default_rng(1).normal(size=(900, 20)) / np.sqrt(20)
    labels = values[:, :3].argmax(axis=1)
    on_gram = svm.SVM(values[:600], labels[:600], 0).fit(1.0).scores(values[600:]).argmax(axis=1)
    monkeypatch.setattr(svm, "MAX_GRAM_MAPS", 10)
    linear = svm.SVM(values[:600], labels[:600], 0).fit(1.0).scores(values[600:]).argmax(axis=1)
    assert np.mean(on_gram == linear) > 0.96


def test_weights_per_sd_are_not_dominated_by_quiet_voxels():
    rng, sds = np.random.default_rng(0), np.repeat([0.2, 1], 20)
    values = rng.normal(size=(200, 40))
    training = Training(values * sds, values.sum(axis=1), "target", np.arange(200))
    maps = (
        Learner.named("ridge").fit(training, Trial(None, {"scaling": "voxels", "alpha": 1e-3})).maps
    )
    assert maps["weights"][0] == pytest.approx(1 / sds, rel=0.01)
    assert maps["weights_per_sd"][0] == pytest.approx(values.std(axis=0), rel=0.01)


def test_a_saved_model_of_roots_takes_each_maps_signed_root_at_unit_norm():
    model = Linear(np.array([1.0, 10.0, 100.0]), 0.5).after("roots")
    scores = model.scores(np.array([[9.0, -16, 0], [0, 0, 0]]))
    assert scores == pytest.approx([0.6 - 8 + 0.5, 0.5])
