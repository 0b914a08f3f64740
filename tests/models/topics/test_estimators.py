import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linear_sum_assignment
from scipy.stats import norm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from cogstruct import DLDA, DMMNB, LDA, MMNB, ConceptModel, Discretizer, MedLDA
from cogstruct.models.topics.gaussians import log_likelihoods
from cogstruct.models.topics.lda import levelled
from cogstruct.models.topics.logistic import Logistic

MODELS = [LDA, DLDA, MedLDA, MMNB, DMMNB]


def matched(found, planted):
    """The found topic that goes with each planted one, and their correlations."""
    correlations = np.corrcoef(planted, found)[: len(planted), len(planted) :]
    rows, columns = linear_sum_assignment(-correlations)
    return columns, correlations[rows, columns]


@parametrize_with_checks([Discretizer(), *(model(4, max_iter=20) for model in MODELS)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [LDA, MMNB])
@pytest.mark.parametrize("n_topics", [3, 30])
def test_unsupervised_bounds_never_fall(corpus, model, n_topics):
    bounds = model(n_topics, tol=0, max_iter=80, random_state=0).fit(corpus.counts).bounds_
    assert bounds[-1] > bounds[0]
    assert np.diff(bounds).min() > -1e-6 * abs(bounds[-1])


@pytest.mark.parametrize("model", [LDA, DLDA, MedLDA])
def test_planted_topics_and_proportions_are_recovered(corpus, model):
    fit = model(5, n_init=3, random_state=0).fit(corpus.counts, corpus.labels)
    order, correlations = matched(fit.components_, corpus.topics)
    assert correlations.min() > 0.98
    assert np.abs(fit.transform(corpus.counts)[:, order] - corpus.proportions).mean() < 0.03
    assert fit.diagnostics()["converged"]
    assert fit.diagnostics()["topics_used"] == 5


@pytest.mark.parametrize("model", [MMNB, DMMNB])
def test_planted_mean_maps_are_recovered(study, model):
    fit = model(3, n_init=5, random_state=0).fit(study.values, study.labels)
    assert matched(fit.components_, study.patterns)[1].min() > 0.95


def test_gaussian_log_likelihoods_equal_scipys():
    rng = np.random.default_rng(0)
    x, means, variances = rng.normal(size=(5, 9)), rng.normal(size=(3, 9)), 1 + rng.random((3, 9))
    expected = norm.logpdf(x[:, None], means, np.sqrt(variances)).sum(axis=2)
    assert_allclose(log_likelihoods(np.hstack([x, x**2]), means, variances), expected)


def test_the_literal_logistic_tilt_and_weights_follow_the_published_bound(corpus):
    z, labels = corpus.proportions, np.eye(5)[corpus.labels]
    logistic = Logistic(labels, z, literal=True)
    for _ in range(2000):
        logistic.update(z)

    def bound(z, eta):
        return np.vdot(labels[:, :-1] @ eta, z) - np.log(1 + z @ np.exp(eta).sum(axis=0)).sum()

    rng, eta = np.random.default_rng(0), logistic.weights[:-1]
    nudge = 1e-6 * rng.normal(size=z.shape)
    nudge -= nudge.mean(axis=1, keepdims=True)
    change = bound(z + nudge, eta) - bound(z, eta)
    assert change == pytest.approx(np.vdot(logistic.tilt, nudge), rel=1e-3)
    for step in 0.01 * rng.normal(size=(20, *eta.shape)):
        assert bound(z, eta + step) < bound(z, eta)


@pytest.mark.parametrize("model", MODELS)
def test_more_restarts_keep_the_best_bound(corpus, model):

    def bound(n_init, seed):
        fit = model(4, n_init=n_init, max_iter=8, random_state=seed)
        return fit.fit(corpus.counts, corpus.labels).bound_

    gains = [bound(4, seed) - bound(1, seed) for seed in range(4)]
    assert min(gains) >= 0
    assert max(gains) > 0


def test_supervision_makes_medlda_find_a_faint_class_signal():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    nuisance = rng.dirichlet(np.ones(6), 400) @ rng.dirichlet(np.ones(100), 6)
    signal = rng.dirichlet(np.ones(100), 2)[labels]
    counts = rng.multinomial(3000, 0.9 * nuisance + 0.1 * signal)
    plain, supervised = (
        MedLDA(3, random_state=0, **options).fit(counts[:200], labels[:200])
        for options in ({"supervision": 0}, {})
    )
    new = counts[200:], labels[200:]
    assert supervised.score(*new) > plain.score(*new) + 0.15


def test_an_empty_map_gets_the_prior_and_an_unseen_word_stays_finite(corpus):
    counts = np.pad(corpus.counts, [(0, 0), (0, 1)])
    new = np.zeros((2, counts.shape[1]))
    new[1, -1] = 20
    empty, unseen = LDA(5, random_state=0).fit(counts).transform(new)
    assert_allclose(empty, 0.2)
    assert unseen.sum() == pytest.approx(1)


@pytest.mark.parametrize("model", MODELS)
def test_a_fit_cut_short_says_so(corpus, model):
    fit = model(5, max_iter=2, random_state=0).fit(corpus.counts, corpus.labels)
    assert fit.diagnostics()["n_iter"] == 2
    assert not fit.diagnostics()["converged"]


@pytest.mark.parametrize("model", [DLDA, DMMNB])
def test_a_large_class_does_not_take_every_map(study, model):
    keep = (study.labels == "faces") | (np.arange(60) < 12)
    steps = [Discretizer(baseline=True)] if model is DLDA else []
    fit = make_pipeline(*steps, model(6, random_state=0))
    fit.fit(study.values[keep], study.labels[keep])
    assert fit.score(study.new_values, study.new_labels) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_medlda_stops_though_too_few_topics_keep_its_bound_swinging(seed):
    rng, labels = np.random.default_rng(seed), np.arange(240) % 12
    values = rng.normal(size=(12, 300))[labels] + rng.normal(size=(240, 300))
    fit = MedLDA(3, random_state=0).fit(Discretizer(baseline=True).fit_transform(values), labels)
    assert fit.converged_
    assert fit.n_iter_ < 200


def test_a_bound_has_levelled_once_its_best_stops_rising():
    assert levelled([0, 50, 50.5], 1)
    assert not levelled([0, 50, 52], 1)
    assert levelled([0, 50, 40, 51, 41], 1)
    assert not levelled([0, 50, 40, 60, 60], 1)  # though two chance to agree


def test_starts_from_other_maps_are_refused(corpus):
    start = LDA(5, max_iter=2).fit(corpus.counts[:50])
    with pytest.raises(ValueError, match="same maps"):
        MedLDA(5).fit(corpus.counts, corpus.labels, [start])


@pytest.mark.parametrize(
    "steps",
    [
        (Discretizer(), LDA(random_state=0), LinearSVC()),
        (Discretizer(), MedLDA(random_state=0)),
        (DMMNB(random_state=0),),
    ],
)
def test_pipelines_can_be_tuned_by_grid_search(study, steps):
    pipeline = make_pipeline(*steps)
    name = next(name for name in pipeline.get_params() if name.endswith("n_components"))
    search = GridSearchCV(pipeline, {name: [1, 6]}, cv=2).fit(study.values, study.labels)
    assert search.best_params_ == {name: 6}
    assert search.score(study.new_values, study.new_labels) > 0.9


def test_a_faint_signal_is_not_lost_by_stopping_on_the_flat_start():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 3
    values = 0.25 * rng.normal(size=(3, 600))[labels] + rng.normal(size=(400, 600))
    counts = Discretizer(baseline=True).fit_transform(values)
    model, patient = (LDA(3, random_state=0, **options).fit(counts) for options in ({}, {"tol": 0}))
    start = model.bounds_[2]
    assert model.converged_
    assert model.bound_ - start > 0.9 * (patient.bound_ - start)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("model", [Discretizer(), ConceptModel(4), *(model(4) for model in MODELS)])
def test_transformers_name_their_columns(model):
    for check in (
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ):
        check(type(model).__name__, model)
