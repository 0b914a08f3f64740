"""A model fitted to all maps, and what there is to show of it."""

from dataclasses import replace

import numpy as np
from sklearn.manifold import TSNE

from cogstruct.audit.standard import Standard
from cogstruct.data.stack import Stack
from cogstruct.decoder.estimator import Decoder
from cogstruct.models.classes import class_means
from cogstruct.models.patterns import maps_of, mixtures_of
from cogstruct.models.reliability import N_HALVINGS, reliability, stability
from cogstruct.models.training import Fit
from cogstruct.stats.clusters import held_to_design
from cogstruct.stats.map_set import MapSet
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.selection import FoldTrials
from cogstruct.validation.trials import Learner, Trial
from cogstruct.validation.tuning import Search, Tuning

MAX_EMBEDDED = 3000


def refit(
    name: str, design: Design, stack: Stack, search: Search, choice: Trial, standard: Standard
) -> tuple[Decoder, MapSet, FoldTrials]:
    """Reliability is between fits to disjoint halves of the subjects: folds would share maps."""
    decoder, learner, tuning = (
        Decoder(name),
        Learner.named(name),
        Tuning(design, stack, ALL, search),
    )
    fit, training = decoder.fit_choice(tuning, learner, choice, standard), tuning.training
    # Where only the topics that replicate were kept, each half offers all that it has.
    tried = replace(choice, n_topics=fit.diagnostics.get("topics_tried", choice.n_topics))

    clusters_in_halves = []

    def maps_in(rows: np.ndarray) -> dict[str, np.ndarray]:
        half = training.subset(rows, restarts=1, maps_only=True)
        half_fit = learner.fit(half, tried)
        clusters_in_halves.append(half_fit.clusters)
        return maps_of(half_fit, half.values)

    halves = ((maps_in(a), maps_in(b)) for a, b in design.halvings(N_HALVINGS, search.seed))
    maps, names = decoder.trained_.maps, decoder.topic_names_ or design.output_names
    reliabilities = reliability(maps, halves)
    clusters = [
        replace(cluster, stability=stability(cluster, clusters_in_halves))
        for cluster in held_to_design(fit, tuning, learner, choice)
    ]
    found = MapSet(name, training.space, names, maps, reliabilities, clusters)
    # Smoothing is left out: it would undo the detail that the sums are for.
    strengths: dict[str, float] = {
        k: fit.diagnostics[k] for k in ("symmetry", "sparsity") if k in fit.diagnostics
    }
    found = replace(found, mixtures=mixtures_of(fit, training.values), strengths=strengths)
    if decoder.topic_names_:
        values = tuning.view.take(tuning.view.rows)  # as the saved model reads them
        proportions = fit.predictor.proportions(values)
        loadings, places = fit.predictor.loadings(values), _embed(proportions, search.seed)
        found = replace(found, proportions=proportions, loadings=loadings, embedding=places)
    return decoder, found, _record(name, ALL, stack, choice, fit)


def recover_concepts(
    name: str, design: Design, stack: Stack, search: Search, choice: Trial
) -> tuple[np.ndarray, FoldTrials]:
    """The class means of a fit to all maps that never sees the ontology."""
    training = Tuning(design, stack, ALL, search).training
    fit = Learner.named(name).fit(training, choice)
    means = class_means(fit.predictor.proportions(training.values), training.outcome)
    return means, _record(name, "ontology", stack, choice, fit)


def _record(name: str, fold: str, stack: Stack, choice: Trial, fit: Fit) -> FoldTrials:
    trial = replace(choice, diagnostics=fit.diagnostics)
    return FoldTrials(name, fold, stack.space.voxel_size, [trial])


def _embed(proportions: np.ndarray, seed: int) -> np.ndarray:
    """t-SNE of the maps, or of a sample of them; the others get NaN."""
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(proportions))[:MAX_EMBEDDED])
    # The jitter parts identical maps, which a collapsed fit gives.
    points = np.sqrt(proportions[rows]) + rng.normal(0, 1e-4, (len(rows), proportions.shape[1]))
    perplexity = min(30, (len(rows) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, init="random", max_iter=500, angle=0.7, random_state=seed)
    embedding = np.full((len(proportions), 2), np.nan)
    embedding[rows] = tsne.fit_transform(points)
    return embedding
