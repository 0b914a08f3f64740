import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma, gammaln, softmax
from scipy.stats import dirichlet, entropy

from cogstruct.models.topics import inference

ALPHA = 0.7


def word_by_word(counts, topics, gamma, tilt):
    """Blei, Ng and Jordan's updates and bound, in float64 and with φ written out."""
    tokens, statistics, bound = np.zeros_like(gamma), np.zeros(topics.shape), 0.0
    for d, bag in enumerate(counts):
        for word, count in enumerate(bag):
            phi = softmax(digamma(gamma[d]) + tilt[d] + np.log(topics[:, word]))
            tokens[d] += count * phi
            statistics[:, word] += count * phi
            bound += count * (phi @ np.log(topics[:, word]) + entropy(phi))
        posterior, k = ALPHA + tokens[d], len(topics)
        expected_log = digamma(posterior) - digamma(posterior.sum())
        bound += gammaln(k * ALPHA) - k * gammaln(ALPHA) + (ALPHA - 1) * expected_log.sum()
        bound += tokens[d] @ expected_log + dirichlet(posterior).entropy()
    mixtures = softmax(digamma(gamma) + tilt, axis=1) @ topics
    return tokens, statistics, bound, np.sum(counts * np.log(mixtures))


@pytest.mark.parametrize("strength", [0, 1, 300])
def test_the_batched_e_step_equals_a_per_word_one(strength):
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, (7, 30)).astype(np.float32)
    counts[3] = 0
    topics = rng.dirichlet(np.ones(30), 4).astype(np.float32)
    gamma, tilt = rng.gamma(2, 5, (7, 4)), strength * rng.normal(size=(7, 4))
    expected = word_by_word(counts, topics, gamma, tilt)
    for ours, plain in zip(
        inference.e_step(counts, topics, gamma, ALPHA, tilt), expected, strict=True
    ):
        assert_allclose(ours, plain, rtol=1e-5, atol=1e-6)
    if strength == 0:
        assert_allclose(inference.sweep(counts, topics, gamma), expected[0], rtol=1e-5)


def test_one_topic_gains_nothing_over_the_one_topic_likelihood(corpus):
    counts = corpus.counts
    topic = (counts.sum(axis=0, keepdims=True) + 1e-6) / counts.sum()
    step = inference.e_step(counts, topic, np.ones((len(counts), 1)), ALPHA)
    assert_allclose(inference.one_topic_likelihood(counts), step.likelihood, rtol=1e-5)


def test_blocks_of_maps_change_nothing(corpus, monkeypatch):
    counts, topics = np.tile(corpus.counts, (3, 1)), (corpus.topics + 1e-6).astype(np.float32)

    def results():
        step = inference.e_step(counts, topics, np.ones((len(counts), 5)), ALPHA)
        return *step, inference.infer(counts, topics, ALPHA)

    whole = results()
    monkeypatch.setattr(inference, "BLOCK_CELLS", 1)
    assert len(list(inference.blocks(counts))) == 3
    for blocked, expected in zip(results(), whole, strict=True):
        assert_allclose(blocked, expected, rtol=1e-4, atol=1e-3)


def test_inference_reaches_the_fixed_point_of_plain_sweeps(corpus):
    topics = (corpus.topics + 1e-6).astype(np.float32)
    tokens = np.ones((len(corpus.counts), 5))
    for _ in range(500):
        tokens = inference.sweep(corpus.counts, topics, ALPHA + tokens)
    assert_allclose(inference.infer(corpus.counts, topics, ALPHA), tokens, atol=0.5)
