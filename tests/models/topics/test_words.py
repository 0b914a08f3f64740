import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cogstruct import Discretizer


def test_literal_levels_divide_the_largest_value_of_each_sign():
    words = Discretizer(literal=True).fit([[10.0, -2.0], [0.0, 1.0]])
    counts = words.transform([[10.0, -2.0], [1.4, -0.25], [-50.0, 50.0]])
    assert_array_equal(counts, [[20, 0, 0, 20], [2, 0, 0, 2], [0, 20, 20, 0]])


def test_one_extreme_voxel_silences_the_others_only_under_the_literal_rule(study):
    values = study.values.copy()
    values[0, :2] = 1e3, -1e3
    assert np.count_nonzero(Discretizer(literal=True).fit_transform(values)) == 2
    assert np.count_nonzero(Discretizer().fit_transform(values)) > 0.8 * values.size


@pytest.mark.parametrize("literal", [False, True])
def test_lesion_maps_have_no_negative_words(literal):
    lesions = (np.random.default_rng(0).random((50, 400)) < 0.005).astype(float)
    positive, negative = np.split(Discretizer(literal=literal).fit_transform(lesions), 2, axis=1)
    assert_array_equal(positive > 0, lesions > 0)
    assert not negative.any()


@pytest.mark.parametrize("baseline", [False, True])
def test_signed_maps_undo_the_words_to_within_a_level(study, baseline):
    words = Discretizer(baseline=baseline).fit(study.values)
    top = 20 * words.unit_[0]
    error = words.words().signed_maps(words.transform(study.values)) - study.values.clip(-top, top)
    assert np.all(np.abs(error) <= words.unit_[0])


def test_the_baseline_is_the_mean_count_of_a_training_voxel(study):
    plain = Discretizer().fit(study.values)
    raised = Discretizer(baseline=True).fit(study.values)
    added = raised.transform(study.new_values) - plain.transform(study.new_values)
    assert_allclose(added, plain.transform(study.values).sum() / study.values.size, rtol=1e-5)
