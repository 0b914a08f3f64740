import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.utils.estimator_checks import parametrize_with_checks

from cogstruct import ConceptModel
from cogstruct.data.simulated import simulate
from cogstruct.models.classes import class_means
from cogstruct.models.scaling import correlations
from cogstruct.stats.concept_prediction import auc


@pytest.fixture(scope="module")
def study():
    return simulate(7, subjects=40, voxel_size=10)


def fit(study, rows=slice(240), ontology=None, n_components=6, **options):
    model = ConceptModel(n_components, study.mask, random_state=0, **options)
    return model.fit(study.values[rows], study.labels[rows], study.subjects[rows], ontology)


@pytest.fixture(scope="module")
def model(study):
    return fit(study)


@parametrize_with_checks([ConceptModel(random_state=0)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_planted_concepts_are_recovered_without_the_ontology(study, model):
    r = correlations(model.components_, study.concept_maps)
    assert r[linear_sum_assignment(r, maximize=True)].mean() > 0.9


def test_new_people_are_decoded_with_honest_confidence(study, model):
    accuracy = model.score(study.values[240:], study.labels[240:])
    assert accuracy > 0.7
    confidence = model.predict_proba(study.values[240:]).max(axis=1).mean()
    assert confidence == pytest.approx(accuracy, abs=0.1)


def test_topics_are_shared_and_proportions_are_proportions(study, model):
    proportions = model.transform(study.values)
    assert proportions.min() >= 0
    assert proportions.sum(axis=1) == pytest.approx(1)
    by_task = np.array([proportions[study.labels == task].mean(axis=0) for task in model.classes_])
    assert (by_task > 0.2).sum(axis=0).min() >= 2


def test_by_default_the_topics_are_those_that_replicate(study):
    """Eight tasks hold eight topics, of which two are noise."""
    model = fit(study, n_components=None)
    r = correlations(model.components_, study.concept_maps)
    assert len(r) == 6 and r[linear_sum_assignment(r, maximize=True)].mean() > 0.9


def test_networks_that_come_back_under_shuffled_labels_are_not_kept():
    study = simulate(7, subjects=20, tasks=24, concepts=6, voxel_size=14)
    labels = np.random.default_rng(0).permutation(study.labels)
    shuffled = fit(study._replace(labels=labels), slice(None), n_components=None)
    assert len(shuffled.components_) == 2


def test_proportions_follow_the_loadings_where_all_of_those_are_negative():
    rng, labels = np.random.default_rng(0), np.arange(120) % 4
    amounts = np.array([[-3, -1], [-2, -2], [-1, -3], [-3, -3]])
    values = amounts[labels] @ rng.exponential(size=(2, 300)) ** 2 + rng.normal(size=(120, 300))
    model = ConceptModel(2, random_state=0).fit(values, labels, np.arange(120) // 4)
    loadings, shares = (class_means(f(values), labels) for f in (model.loadings, model.transform))
    assert loadings.max(axis=0).min() < 0
    assert list(shares.argmax(axis=0)) == list(loadings.argmax(axis=0))


def test_a_small_study_of_noise_gives_little_confidence():
    def confidence(seed):
        values = np.random.default_rng(seed).normal(size=(116, 200))
        model = ConceptModel(random_state=0).fit(values[:16], np.arange(16) % 2, np.arange(16))
        return model.predict_proba(values[16:]).max(axis=1).mean()

    assert np.mean([confidence(seed) for seed in range(8)]) < 0.6


def test_the_remainder_makes_up_for_too_few_topics(study):
    whole, alone = (fit(study, n_components=2, remainder=on) for on in (True, False))
    new = study.values[240:], study.labels[240:]
    assert whole.score(*new) > max(alone.score(*new) + 0.1, 0.7)
    assert whole.predictor_.topic_scores(new[0]) == pytest.approx(
        alone.predictor_.topic_scores(new[0])
    )


def test_differences_between_conditions_have_signed_loadings(study):
    by_person = study.values.reshape(40, 8, -1)
    values = (by_person - by_person.mean(axis=1, keepdims=True)).reshape(320, -1)
    model = fit(study._replace(values=values), remainder=False)
    assert model.score(values[240:], study.labels[240:]) > 0.75
    assert np.mean(model.loadings(values) < 0) > 0.3
    assert model.transform(values).min() >= 0


def test_loadings_are_in_the_units_of_the_topics():
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    values = 5 * rng.exponential(size=(3, 60))[labels] + 0.1 * rng.normal(size=(90, 60))
    model = ConceptModel(3, sparsity=0, random_state=0).fit(values, labels, np.arange(90) // 3)
    rebuilt = model.loadings(values) @ model.components_
    assert np.linalg.norm(rebuilt - values) < 0.15 * np.linalg.norm(values)


def test_a_small_class_is_not_passed_over():
    rng, means = np.random.default_rng(0), 0.12 * np.random.default_rng(1).normal(size=(3, 800))
    known, new = np.repeat([0, 1, 2], [80, 80, 12]), np.arange(600) % 3
    values, others = (means[y] + rng.normal(size=(len(y), 800)) for y in (known, new))
    model = ConceptModel(random_state=0).fit(values, known, np.arange(len(known)))
    assert np.mean(model.predict(others) == 2) == pytest.approx(1 / 3, abs=0.15)


@pytest.mark.parametrize("sign", [1, -1])
def test_priors_name_a_concept_that_training_lacks_unless_the_maps_belie_them(study, sign):
    lacking = study.ontology.loc[study.labels].to_numpy()[:, 0] == 0
    known = study.values[lacking], study.labels[lacking], study.subjects[lacking], study.ontology
    model = ConceptModel(2, study.mask, random_state=0).fit(*known, sign * study.concept_maps)
    guesses = model.predict_concepts(study.values)[:, :1]
    assert auc(guesses.T, ~lacking[None]) == pytest.approx(1 if sign > 0 else 0.5, abs=0.1)


def test_without_a_remainder_classes_depend_on_a_map_only_through_its_loadings(study):
    model = fit(study, remainder=False)
    rows = np.c_[model.loadings(study.values), np.ones(len(study.values))]
    logs = np.log(model.predict_proba(study.values))
    logs -= logs.mean(axis=1, keepdims=True)
    assert rows @ np.linalg.lstsq(rows, logs)[0] == pytest.approx(logs, abs=1e-6)


def test_named_topics_are_the_concepts_and_twins_are_named_together(study):
    first = study.ontology.columns[0]
    ontology = study.ontology.assign(twin=study.ontology[first])
    named = fit(study, ontology=ontology, n_components=7)
    names = [f"{first} / twin", *study.ontology.columns[1:]]
    topics = named.components_[[named.topic_names_.index(name) for name in names]]
    assert np.diag(correlations(topics, study.concept_maps)).min() > 0.85
    assert sum(name.startswith("topic ") for name in named.topic_names_) == 1


def test_the_concepts_of_unseen_tasks_are_named_better_than_without_a_map(study):
    ours, blind = [], []
    for task in study.ontology.index[:4]:
        trained = (study.labels != task) & (np.arange(320) < 240)
        tested = (study.labels == task) & (np.arange(320) >= 240)
        present = study.ontology.loc[study.labels[tested]].to_numpy()
        guesses = fit(study, trained, study.ontology).predict_concepts(study.values[tested])
        ours.append(auc(guesses, present).mean())
        blind.append(auc(study.ontology.drop(task).mean().to_numpy(), present).mean())
    assert np.mean(ours) > max(np.mean(blind), 0.5) + 0.15


def test_both_uses_of_the_ontology_can_be_switched_off(study, model):
    plain = fit(study, ontology=study.ontology, named_topics=False, concept_target=False)
    assert np.array_equal(plain.components_, model.components_)
    assert plain.concept_names_ == []


@pytest.mark.parametrize(
    ("part", "measure"),
    [
        ("smoothness", lambda maps: np.std(np.diff(maps, axis=2)) / maps.std()),
        ("sparsity", lambda maps: np.count_nonzero(maps)),
        ("symmetry", lambda maps: np.std(maps - maps[:, ::-1]) / maps.std()),
    ],
)
def test_each_strength_shapes_the_topics(study, part, measure):
    def measured(strength):
        off = {"smoothness": 0, "sparsity": 0, "symmetry": 0}
        maps = np.zeros((6, *study.mask.shape))
        maps[:, study.mask] = fit(study, midline=9, **off | {part: strength}).components_
        return measure(maps)

    assert measured(0.9) < 0.8 * measured(0)


@pytest.mark.parametrize("unit", [2.0**-20, 2.0**20])
def test_units_change_only_the_topic_maps(study, model, unit):
    other = fit(study._replace(values=study.values * np.float32(unit)))
    assert other.components_ / unit == pytest.approx(model.components_, abs=1e-3)
    expected = model.predict_proba(study.values)
    assert other.predict_proba(unit * study.values) == pytest.approx(expected, abs=1e-3)


def test_there_may_be_more_topics_than_classes(study):
    many = fit(study, n_components=12)
    assert np.linalg.matrix_rank(many.components_) == 12
    assert many.score(study.values[240:], study.labels[240:]) > 0.7


def test_a_lateral_topic_stays_on_its_side():
    """The other classes are symmetric, so symmetry would predict better."""
    rng, labels = np.random.default_rng(0), np.arange(120) % 4
    means = rng.normal(size=(4, 4, 6, 6))
    means = np.concatenate([means, means[:, ::-1]], axis=1)
    means[0] = 0
    means[0, 3, :3], means[0, 4, :3] = 2, -2
    values = means.reshape(4, -1)[labels] + 3 * rng.normal(size=(120, 288))
    model = ConceptModel(4, np.ones((8, 6, 6), bool), smoothness=1.2, random_state=0)
    topics = model.fit(values, labels, np.arange(120) // 4).components_
    assert correlations(topics, means[:1].reshape(1, -1)).max() > 0.6


def test_a_class_that_one_person_has_is_missing_from_a_fold_and_does_no_harm():
    values, labels = np.random.default_rng(0).normal(size=(12, 20)), np.array([*"abcbcbcbcbcb"])
    probabilities = ConceptModel().fit(values, labels, np.arange(12)).predict_proba(values)
    assert probabilities.sum(axis=1) == pytest.approx(1)
