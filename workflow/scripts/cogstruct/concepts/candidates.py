"""The concept model in the workflow, which chooses only its number of topics."""

import numpy as np

from cogstruct.concepts.model import ConceptModel
from cogstruct.concepts.naming import merged
from cogstruct.concepts.shaping import GRID
from cogstruct.training import Candidates, Training


def topic_counts(training: Training) -> list[int]:
    """Fewer than the classes, unless those are few; and one per concept, where that is fewer."""
    n_classes = len(np.unique(training.outcome))
    counts = {max(2, round(share * n_classes)) for share in (1 / 2, 3 / 4, 7 / 8)}
    if (ontology := training.options.get("ontology")) is not None:
        counts.add(max(2, min(merged(ontology).shape[1], max(counts))))
    return sorted(counts)


def build(training: Training) -> ConceptModel:
    options = dict(training.options)
    ontology = options.pop("ontology", None)
    options |= {name: "auto" if options[name] else 0 for name in GRID if name in options}
    midline = None if training.affine is None else -training.affine[0, 3] / training.affine[0, 0]
    model = ConceptModel(
        training.n_topics,
        training.mask,
        midline=midline,
        n_init=training.restarts,
        random_state=training.seed,
        **options,
    )
    return model.fit(training.values, training.outcome, training.subjects, ontology)


def candidates(training: Training) -> Candidates:
    yield {}, build(training)
