"""The five models as the workflow meets them: map values in, through ``candidates``."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cogstruct.models.topics import dlda, dmmnb, lda, medlda, mmnb
from cogstruct.models.training import Training

every_model = pytest.mark.parametrize("module", [lda, dlda, medlda, mmnb, dmmnb])


def training(values, labels, **changes):
    defaults = {"n_topics": 5, "c_grid": (0.1, 10.0), "restarts": 2}
    return Training(values, labels, "label", np.arange(len(labels)), **defaults | changes)


def fit(module, values, labels, **changes):
    return list(module.candidates(training(values, labels, **changes)))[-1][1]


def predict(model, values):
    return model.predictor.classes[model.predictor.scores(values).argmax(axis=1)]


def assert_finite(model, values):
    for result in (
        model.predictor.proportions(values),
        model.predictor.scores(values),
        model.maps["topics"],
    ):
        assert np.isfinite(result).all()
    assert np.isfinite(model.diagnostics["bound"])


@every_model
def test_held_out_maps_are_decoded_and_topics_look_like_the_patterns(study, module):
    model = fit(module, study.values, study.labels)
    assert np.mean(predict(model, study.new_values) == study.new_labels) > 0.9
    assert np.corrcoef(study.patterns, model.maps["topics"])[:3, 3:].max(axis=1).min() > 0.8
    assert_allclose(model.predictor.proportions(study.new_values).sum(axis=1), 1)
    assert model.diagnostics["converged"]
    assert not model.diagnostics["collapsed"]


@every_model
def test_two_classes_get_two_scores(study, module):
    model = fit(module, study.values, study.labels == "faces")
    assert model.predictor.scores(study.new_values).shape == (30, 2)


@every_model
@pytest.mark.parametrize("unit", [1e-6, 1e4])
def test_the_units_of_the_maps_change_only_the_topic_maps(study, module, unit):
    plain, scaled = (fit(module, u * study.values, study.labels) for u in (1, unit))
    expected = plain.predictor.scores(study.new_values)
    assert_allclose(scaled.predictor.scores(unit * study.new_values), expected, atol=0.01)
    assert_allclose(scaled.maps["topics"] / unit, plain.maps["topics"], atol=0.01)


@every_model
def test_the_names_of_the_labels_change_nothing(study, module):
    renamed = np.where(study.labels == "faces", "zebras", study.labels)
    before, after = (
        fit(module, study.values, labels).predictor.scores(study.new_values)
        for labels in (study.labels, renamed)
    )
    assert_allclose(after, before[:, [1, 2, 0]], atol=1e-3)


@pytest.mark.parametrize("module", [dlda, dmmnb])
def test_the_literal_form_has_a_reference_class(study, module):
    model = fit(module, study.values, study.labels, as_published=True)
    assert_array_equal(model.predictor.readout.coef.any(axis=1), [True, True, False])
    assert_finite(model, study.new_values)


@every_model
def test_a_map_gets_the_same_result_alone_and_in_a_batch(study, module):
    model = fit(module, study.values, study.labels)
    batch = np.vstack([study.new_values[:5], 1e3 * study.new_values[5:]])
    for method in (model.predictor.proportions, model.predictor.scores):
        alone = np.vstack([method(row[None]) for row in batch[:5]])
        assert_allclose(alone, method(batch)[:5], atol=1e-4)


@every_model
def test_a_chosen_setting_and_shared_starts_give_the_validated_model(study, module):
    whole = training(study.values, study.labels)
    for settings, validated in module.candidates(whole):
        final = replace(whole, chosen=settings, starts=lda.shared_starts(whole))
        ((again, model),) = module.candidates(final)
        assert again == settings
        assert_array_equal(
            model.predictor.scores(study.new_values), validated.predictor.scores(study.new_values)
        )


@every_model
@pytest.mark.parametrize("literal", [False, True])
@pytest.mark.parametrize("level", [0.0, 1.0])
def test_identical_maps_show_as_a_collapse(study, module, literal, level):
    model = fit(module, np.full_like(study.values, level), study.labels, as_published=literal)
    assert model.diagnostics["collapsed"]
    assert_finite(model, study.new_values)


@every_model
def test_sparse_lesion_maps_are_decoded_even_with_empty_ones(module):
    rng = np.random.default_rng(0)
    side = np.arange(90) % 2
    starts = 100 * side + rng.integers(0, 20, 90)
    voxels = np.arange(200) - starts[:, None]
    lesions = ((voxels >= 0) & (voxels < rng.integers(10, 40, (90, 1)))).astype(np.float32)
    lesions[:2] = 0
    lesions[1, 110] = 0.05
    model = fit(module, lesions[:60], side[:60])
    assert np.mean(predict(model, lesions[60:]) == side[60:]) > 0.85
    assert_finite(model, lesions)


@every_model
def test_there_may_be_more_topics_than_features_or_maps(study, module):
    model = fit(module, study.values[:, :20], study.labels, n_topics=70, restarts=1)
    assert np.mean(predict(model, study.new_values[:, :20]) == study.new_labels) > 0.8
