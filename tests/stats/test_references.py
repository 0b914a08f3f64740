"""The ontology score, concept prediction, reliability and activation patterns."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from cogstruct.models.patterns import activation_patterns
from cogstruct.models.reliability import RELIABLE, topic_reliability
from cogstruct.models.scaling import Scaler
from cogstruct.stats.concept_prediction import RIDGES, auc, ridge_guesses
from cogstruct.stats.ontology_score import ontology_score, ontology_table

rng = np.random.default_rng(0)
ONTOLOGY = (rng.random((12, 4)) < 0.4).astype(int)


def test_the_ontology_score_is_the_best_of_all_matchings():
    means, signs = rng.random((12, 4)), 2 * ONTOLOGY - 1
    cosines = (
        means.T @ signs / np.outer(np.linalg.norm(means, axis=0), np.linalg.norm(signs, axis=0))
    )
    best = max(np.mean((1 + cosines[range(4), order]) / 2) for order in permutations(range(4)))
    assert ontology_score(means, ONTOLOGY) == pytest.approx(best)


def test_only_topics_that_know_the_concepts_beat_a_shuffled_ontology():
    models = {"informed": ONTOLOGY[:, ::-1] + 0.3 * rng.random((12, 4))}
    p = ontology_table(models, ONTOLOGY, 99, 0).set_index("model")["p_value"]
    assert p.to_dict() == {
        "informed": 0.01,
        "uniform topics": 1,
        "class indicators": 1,
        "true ontology": 0.01,
    }


def test_concept_auc_equals_scikit_learns_also_with_ties():
    present, guesses = ONTOLOGY.T, rng.integers(3, size=(4, 12))
    expected = [roc_auc_score(*pair) for pair in zip(present, guesses, strict=True)]
    assert auc(guesses, present) == pytest.approx(expected)


def test_a_topic_that_only_resembles_the_mean_map_is_unreliable():
    common, own = 5 * rng.normal(size=500), rng.normal(size=(8, 500))

    def fit():
        return common + np.vstack([own[:6], rng.normal(size=(2, 500))])

    reliability = topic_reliability(fit(), rng.permutation(fit()), rng.permutation(fit()))
    assert (reliability >= RELIABLE).tolist() == [True] * 6 + [False] * 2


def test_a_voxel_that_only_cancels_noise_has_a_weight_but_no_pattern():
    signal, noise = rng.normal(size=(2, 5000))
    values = np.column_stack([signal + noise, noise])
    assert activation_patterns(values, values @ [1, -1])[0] == pytest.approx([1, 0], abs=0.05)


def test_a_topic_that_flips_its_sign_does_not_spoil_the_others():
    topics = rng.normal(size=(4, 500))
    topics[3] += 0.4 * topics[0]
    flipped = topics * [[1], [1], [1], [-1]] + np.outer([0, 0, 0, 1], topics[0])
    assert (topic_reliability(topics, topics, flipped) >= RELIABLE).tolist() == [1, 1, 1, 0]


def test_one_of_two_topics_borrows_no_reliability_from_the_other():
    stable = 3 * rng.normal(size=500)
    fits = [np.vstack([stable, rng.normal(size=500)]) for _ in range(3)]
    assert (topic_reliability(*fits) >= RELIABLE).tolist() == [True, False]


def test_patterns_of_correlated_outputs_are_each_classs_own():
    labels, own = np.arange(2000) % 4, rng.normal(size=(4, 300))
    means = own + 3 * np.outer([1, 1, -1, -1], rng.normal(size=300))
    values = means[labels] + rng.normal(size=(2000, 300))
    weights = (means - means.mean(axis=0)).T
    patterns = activation_patterns(values, values @ weights)
    dense = np.cov(values.T) @ weights @ np.linalg.pinv(np.cov((values @ weights).T), 1e-9)
    assert patterns / np.linalg.norm(patterns) == pytest.approx(dense.T / np.linalg.norm(dense))
    # Plain covariances give the first two classes one map.
    assert np.corrcoef((values @ weights).T @ values)[0, 1] > 0.99
    assert np.corrcoef(patterns, own)[:4, 4:].argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_the_ridge_baseline_is_scikit_learns_with_its_best_scaling_and_penalty():
    values = rng.normal(size=(70, 90)) * rng.uniform(0.5, 2, (70, 1))
    present = (values[:, :30].reshape(70, 3, 10).sum(axis=2) > 0).astype(int)[:60]
    known, new, splits, peers = values[:60], values[60:], list(KFold(3).split(present)), []
    for scaler in (Scaler(known, scaling) for scaling in ("voxels", "maps+voxels")):
        peer = RidgeCV(RIDGES, scoring="neg_mean_squared_error", cv=splits)
        peers.append((peer.fit(scaler(known), present).best_score_, peer.predict(scaler(new))))
    expected = max(peers, key=lambda peer: peer[0])[1]
    assert ridge_guesses(known, present, splits, new) == pytest.approx(expected)
