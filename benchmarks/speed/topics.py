"""Speed of the topic models, as ratios to peers on the same data."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

import cogstruct
from benchmarks.timing import show, timed
from cogstruct.models.scaling import shares
from cogstruct.models.topics.inference import sweep
from cogstruct.models.topics.lda import LDA
from cogstruct.models.topics.medlda import Margin, MedLDA
from cogstruct.models.topics.words import Discretizer

Row = dict[str, Any]
N_TOPICS = 100
GIBBS_SWEEPS = 100


@cache
def planted() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """231 simulated maps of 10,000 tokens over 5,000 words, their 17 classes, and 58 more maps."""
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(5000, 0.1), N_TOPICS)
    labels = np.arange(289) % 17
    recipes = rng.dirichlet(np.full(N_TOPICS, 0.1), 17)
    proportions = np.array([rng.dirichlet(0.05 + 5 * recipes[label]) for label in labels])
    counts = rng.multinomial(10_000, proportions @ topics).astype(np.float32)
    return counts[:231], labels[:231], counts[231:]


@cache
def corpora() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Training and held-out counts. woo2014 holds out every fifth subject."""
    training, _, held_out = planted()
    found = {"planted 231 × 5,000": (training, held_out)}
    if folder := os.environ.get("COGSTRUCT_TEST_DATA"):
        maps = cogstruct.load_maps(Path(folder) / "woo2014" / "maps.tsv", voxel_size=8)
        held = np.unique(maps.table["subject"], return_inverse=True)[1] % 5 == 0
        counts = Discretizer().fit(maps.values[~held]).transform(maps.values)
        found["woo2014"] = (counts[~held], counts[held])
    return found


def held_out_likelihood(topics: np.ndarray, counts: np.ndarray) -> float:
    """Nats per token of half of each map's tokens, given proportions fitted to the other half.

    Every program's topics are scored by this one routine, which shares no code with ours.
    """
    seen = np.random.default_rng(0).binomial(counts.astype(int), 0.5).astype(np.float32)
    topics = (topics / topics.sum(axis=1, keepdims=True)).astype(np.float32)
    proportions = np.ones((len(counts), len(topics)), np.float32)
    for _ in range(100):
        proportions = 0.1 + proportions * ((seen / (proportions @ topics)) @ topics.T)
    proportions /= proportions.sum(axis=1, keepdims=True)
    return float(np.average(np.log(proportions @ topics, dtype=float), weights=counts - seen))


def race(
    corpus: str,
    peer: str,
    seconds: float,
    topics: np.ndarray,
) -> Row:
    """How many times sooner our LDA reaches the peer's held-out likelihood; 0 if it never does."""
    training, held_out = corpora()[corpus]
    target = held_out_likelihood(topics, held_out)
    for steps in [*range(2, 40), *range(40, 301, 10)]:
        model = LDA(N_TOPICS, max_iter=steps, random_state=0)
        score = held_out_likelihood(model.fit(training).components_, held_out)
        if score >= target or model.converged_:
            break
    ours, _ = timed(lambda: model.fit(training), repeats=3)
    return {
        "work": f"LDA to the peer's held-out likelihood, K={N_TOPICS}, {corpus}",
        "peer": peer,
        "ratio": seconds / ours if score >= target else 0.0,
        "note": f"{score:.4f} nats per token in {ours:.2f} s ({model.n_iter_} steps); "
        f"the peer {target:.4f} in {seconds:.1f} s",
    }


def against_scikit_learn() -> list[Row]:
    def row(corpus: str) -> Row:
        peer = LatentDirichletAllocation(
            N_TOPICS, topic_word_prior=LDA().pseudo_count, max_iter=15, random_state=0
        )
        seconds, _ = timed(lambda: peer.fit(corpora()[corpus][0]))
        name = "scikit-learn batch LDA, 15 iterations"
        return race(corpus, name, seconds, peer.components_)

    return [row(corpus) for corpus in corpora()]


def against_tomotopy() -> list[Row]:
    import tomotopy

    def row(corpus: str) -> Row:
        # On both corpora this gives the peer a better likelihood than its default of 0.01.
        counts, pseudo_count = corpora()[corpus][0].astype(int), 0.1
        peer = tomotopy.LDAModel(k=N_TOPICS, eta=pseudo_count, seed=0)
        names = np.arange(counts.shape[1]).astype(str)
        for bag in counts:
            peer.add_doc(np.repeat(names, bag).tolist())
        seconds, _ = timed(lambda: peer.train(GIBBS_SWEEPS, workers=1))
        topics = np.full((N_TOPICS, len(names)), pseudo_count)
        topics[:, [int(word) for word in peer.used_vocabs]] = [
            peer.get_topic_word_dist(topic, normalize=False) for topic in range(N_TOPICS)
        ]
        return race(corpus, f"tomotopy, {GIBBS_SWEEPS} sweeps", seconds, topics)

    return [row(corpus) for corpus in corpora()]


def sweep_overhead() -> list[Row]:
    counts = planted()[0]
    model = LDA(N_TOPICS, random_state=0).fit(counts)
    topics, gamma = model.components_, model.alpha_ + model.training_tokens_
    weights = shares(gamma).astype(np.float32)
    bare, _ = timed(lambda: (weights @ topics) @ topics.T, repeats=50)
    ours, _ = timed(lambda: sweep(counts, topics, gamma), repeats=50)
    return [
        {
            "work": f"One E-step sweep, K={N_TOPICS} (cost; lower is better)",
            "peer": "its two bare float32 matrix products",
            "ratio": ours / bare,
            "note": f"{1e3 * ours:.1f} ms against {1e3 * bare:.1f} ms",
        }
    ]


def medlda_overhead() -> list[Row]:
    counts, labels, _ = planted()
    start = LDA(N_TOPICS, max_iter=10, random_state=0).fit(counts)
    state = (counts, start.components_, start.training_tokens_)
    model = MedLDA(N_TOPICS, max_iter=20, tol=0).fit(counts, labels, [start])

    def per_step(supervised: bool) -> float:
        margin = Margin(np.eye(17)[labels], state[2], model.C, model.supervision)
        seconds, run = timed(lambda: model._em(*state, margin if supervised else None))
        return seconds / run.n_steps

    ours, plain = (min(per_step(supervised) for _ in range(5)) for supervised in (True, False))
    return [
        {
            "work": f"One MedLDA EM step, K={N_TOPICS}, 17 classes (cost; lower is better)",
            "peer": "our own LDA step",
            "ratio": ours / plain,
            "note": f"{1e3 * ours:.1f} ms against {1e3 * plain:.1f} ms",
        }
    ]


for benchmark in (sweep_overhead, medlda_overhead, against_scikit_learn, against_tomotopy):
    for row in benchmark():
        show(**row)
