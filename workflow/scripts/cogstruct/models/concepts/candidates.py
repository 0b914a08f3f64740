"""The concept model in the workflow, which chooses only its number of topics."""

import numpy as np

from cogstruct.models.concepts.model import ConceptModel
from cogstruct.models.concepts.naming import merged
from cogstruct.models.concepts.shaping import GRID
from cogstruct.models.training import Candidates, Training


def topic_counts(training: Training) -> list[int]:
    """Fewer than the classes, unless those are few; and one per concept, where that is fewer."""
    n_classes = len(np.unique(training.outcome))
    counts = {max(2, round(share * n_classes)) for share in (1 / 2, 3 / 4, 7 / 8)}
    if training.ontology is not None:
        counts.add(max(2, min(merged(training.ontology).shape[1], max(counts))))
    return sorted(counts)


def candidates(training: Training) -> Candidates:
    options = dict(training.options)
    options |= {name: "auto" if options[name] else 0 for name in GRID if name in options}
    model = ConceptModel(
        training.n_topics, n_init=training.restarts, random_state=training.seed, **options
    )
    yield {}, model.fit_to(training)
