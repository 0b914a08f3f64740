from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="module")
def corpus():
    """Simulated counts from five planted topics; a map's class is its main topic."""
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(200, 0.1), 5)
    proportions = rng.dirichlet(np.full(5, 0.3), 120)
    counts = rng.multinomial(1000, proportions @ topics).astype(np.float32)
    return SimpleNamespace(
        topics=topics, proportions=proportions, counts=counts, labels=proportions.argmax(axis=1)
    )


@pytest.fixture(scope="module")
def study():
    """Simulated signed maps: three classes, each a pattern in noise. The last 30 are held out."""
    rng = np.random.default_rng(0)
    patterns = rng.normal(size=(3, 80))
    codes = np.arange(90) % 3
    values = (patterns[codes] + rng.normal(size=(90, 80))).astype(np.float32)
    labels = np.array(["faces", "houses", "words"])[codes]
    return SimpleNamespace(
        patterns=patterns,
        values=values[:60],
        labels=labels[:60],
        new_values=values[60:],
        new_labels=labels[60:],
    )
