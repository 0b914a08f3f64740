"""The concept model in the workflow. It tunes itself."""

from cogstruct.models.concepts.model import ConceptModel
from cogstruct.models.concepts.shaping import GRID
from cogstruct.models.training import Candidates, Training


def candidates(training: Training) -> Candidates:
    options = dict(training.options)
    options |= {name: "auto" if options[name] else 0 for name in GRID if name in options}
    model = ConceptModel(
        training.n_topics, n_init=training.restarts, random_state=training.seed, **options
    )
    yield {}, model.fit_to(training)
