"""The concept model."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from cogstruct.errors import InputError, some
from cogstruct.models.arrays import validate
from cogstruct.models.classes import class_means
from cogstruct.models.concepts.discriminant import Discriminant
from cogstruct.models.concepts.factors import Factors
from cogstruct.models.concepts.naming import merged
from cogstruct.models.concepts.predictor import Mixture, Tagger
from cogstruct.models.concepts.replication import best_strengths, replicating
from cogstruct.models.concepts.shaping import GRID, Shaper, Strengths
from cogstruct.models.concepts.tagging import concept_weights
from cogstruct.models.folds import halvings
from cogstruct.models.kinship import kindred_maps
from cogstruct.models.reliability import N_HALVINGS
from cogstruct.models.training import Fit, Training
from cogstruct.spaces.geometry import Mask

SHAPING_HALVINGS = 2


class ConceptModel(ClassifierMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A map is Σ θ_k β_k + its class's remainder + noise, with topic maps β that classes share.

    Parameters
    ----------
    n_components
        Topics. By default, those that replicate between halves of the people. The class means hold
        at most one per class; any more are axes along which maps vary within their class, and
        classify nothing.
    mask
        A 2-D or 3-D boolean array whose true cells, in C order, are the columns, and whose first
        axis runs between left and right. Without it there is no smoothness or symmetry. For
        surfaces, the ``mask`` of ``load_maps``.
    midline
        The index along that axis at which x = 0. By default, the mask's centre.
    smoothness, symmetry, sparsity
        As in ``Strengths``; 0 is off, and ``"auto"`` is chosen on the training maps. Symmetry is
        off unless asked for, since it hides laterality.
    remainder
        Whether classes are also told by what the topics leave of their means.
    named_topics, concept_target, literature
        Given an ontology: whether topics are tied to its concepts, whether the model is trained to
        predict them, and whether it uses their ``priors`` for that.
    n_init
        Starts of the search for topics; the one with the highest peaks is kept.

    Attributes
    ----------
    components_
        Topics × voxels, in the units of the maps and all of one norm.
    topic_names_, concept_names_, strengths_
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        n_components: int | None = None,
        mask: Mask = None,
        *,
        midline: float | None = None,
        smoothness: float | str = "auto",
        symmetry: float | str = 0,
        sparsity: float | str = "auto",
        remainder: bool = True,
        named_topics: bool = True,
        concept_target: bool = True,
        literature: bool = True,
        n_init: int = 2,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.mask = mask
        self.midline = midline
        self.smoothness = smoothness
        self.symmetry = symmetry
        self.sparsity = sparsity
        self.remainder = remainder
        self.named_topics = named_topics
        self.concept_target = concept_target
        self.literature = literature
        self.n_init = n_init
        self.random_state = random_state

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        ontology: pd.DataFrame | None = None,
        priors: np.ndarray | None = None,
    ) -> Self:
        """``groups`` names each map's person; without it, that is judged from the maps.

        ``ontology`` has a row per label and a 0/1 column per concept. ``priors`` is concepts ×
        voxels: for each, a map that scores high in tasks that have it, or zeros.
        """
        X, y = validate(self, X, y, dtype=[np.float32, np.float64], ensure_min_samples=4)
        check_classification_targets(y)
        groups = kindred_maps(X) if groups is None else np.asarray(groups)
        return self._fit(Training(X, y, "label", groups, ontology=ontology, priors=priors))

    def _fit(self, training: Training) -> Self:
        X, y, groups = training.values, training.outcome, training.groups
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("ConceptModel needs two classes, but the labels hold 1 class.")
        if groups.shape != y.shape or len(set(groups)) < 2:
            raise InputError("groups needs a person for each map, and two people or more.")
        if self.n_components is not None and self.n_components < 1:
            raise InputError(f"n_components is {self.n_components}. Give 1 or more, or None.")
        ontology = None if training.ontology is None else self._by_class(training.ontology)

        norm = float(np.sqrt(np.vecdot(X, X)).mean()) or 1.0
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=max(self.n_init, 1))
        found = Discriminant(training, codes, norm, self.mask, seeds[0])
        targets = ontology if self.concept_target else None
        self.concept_names_ = [] if targets is None else [str(name) for name in targets.columns]
        concepts = self._fit_concepts(found, codes, targets, training.priors)
        if training.concepts_only:  # they are read from the whole map, and need no topics
            self._tagger = Tagger(found.norm, *concepts)
            return self
        shaper = Shaper(self.mask, X.shape[1], self.midline)
        mixing, topics, names = self._find_topics(found, codes, groups, ontology, shaper, seeds)
        strengths = Strengths(**self.strengths_)
        denoise = partial(shaper, strengths=strengths) if any(strengths) else None
        filters, topic_weights, voxel_weights = found.classifiers(mixing, denoise)
        self.topics_used_ = int(np.sum(np.ptp(found.values @ filters.T, axis=0) > 1e-6 * norm))

        # Topics past those that the means hold; then all in the units of the maps.
        n_spare = (self.n_components or len(topics)) - len(topics)
        axes = found.classes.axes(n_spare)
        axes = np.pad(axes, [(0, n_spare - len(axes)), (0, 0)])
        topics = np.vstack([topics, axes * found.scaling.scale])
        sizes = np.maximum(np.linalg.norm(topics, axis=1, keepdims=True) / norm, 1e-30)
        self.components_ = topics / sizes
        filters = np.vstack([filters, found.scaling.on_maps(axes) if n_spare else axes]) * sizes
        topic_weights = np.insert(topic_weights, [-1] * n_spare, 0, axis=1) / np.append(sizes, 1)
        self.topic_names_ = [
            name or f"topic {k + 1}" for k, name in enumerate(names + [""] * n_spare)
        ]

        self.predictor_ = Mixture(
            self.classes_,
            found.norm,
            filters,
            class_means(found.values @ filters.T, codes).min(axis=0).clip(max=0),
            topic_weights,
            voxel_weights if self.remainder else None,
            *concepts,
            self.topic_names_,
            self.concept_names_,
        )
        return self

    def fit_to(self, training: Training) -> Fit:
        self.set_params(mask=training.space.lattice, midline=training.space.midline)
        # An inner fold of a few runs may hold just one, whose maps then stand in for people.
        groups = (
            training.groups if len(set(training.groups)) > 1 else np.arange(len(training.groups))
        )
        self.n_features_in_ = training.values.shape[1]
        self._fit(replace(training, groups=groups))
        if training.concepts_only:
            return Fit(self._tagger, {}, {})
        return Fit(self.predictor_, {"topics": self.components_}, self.diagnostics())

    def loadings(self, X: np.ndarray) -> np.ndarray:
        """θ: maps × topics, such that θ ``components_`` approximates the map."""
        return self._predictor().loadings(self._checked(X))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Proportions. A loading counts from 0 or, if it is less, from the lowest class's."""
        return self._predictor().proportions(self._checked(X))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._predictor().probabilities(self._checked(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_concepts(self, X: np.ndarray) -> np.ndarray:
        """Maps × ``concept_names_``: the probability that each map involves each concept."""
        return self._predictor().concepts(self._checked(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        super().get_feature_names_out(input_features)  # checks them
        return np.array(self.topic_names_, object)

    def diagnostics(self) -> dict[str, Any]:
        return {
            "converged": self.converged_,
            "collapsed": self.topics_used_ == 0,
            "n_topics": len(self.components_),
            "topics_tried": self.topics_tried_,
            "topics_used": self.topics_used_,
            **self.strengths_,
        }

    def _checked(self, X: np.ndarray) -> np.ndarray:
        return validate(self, X, dtype=float, reset=False)

    def _predictor(self) -> Mixture:
        check_is_fitted(self)
        return self.predictor_

    def _by_class(self, ontology: pd.DataFrame) -> pd.DataFrame:
        if absent := [str(label) for label in self.classes_ if label not in ontology.index]:
            raise InputError(f"The ontology's index lacks the labels {some(absent)}.")
        return ontology.reindex(self.classes_).astype(int)

    def _find_topics(
        self,
        found: Discriminant,
        codes: np.ndarray,
        groups: np.ndarray,
        ontology: pd.DataFrame | None,
        shaper: Shaper,
        seeds: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Each topic as a mixture of the class means, as a denoised map, and by name."""
        concepts = merged(ontology) if ontology is not None and self.named_topics else None

        def factors(rows: np.ndarray) -> Factors:
            values, n_classes = found.values_of(rows), len(self.classes_)
            return Factors(values, codes[rows], groups[rows], n_classes, concepts, seeds[1:])

        count, whole = self.n_components, factors(np.arange(len(codes)))
        mixing, names, self.converged_ = whole.mixing(count)
        self.topics_tried_ = count or len(mixing)
        splits = halvings(
            codes, "label", groups, SHAPING_HALVINGS if count else N_HALVINGS, seeds[0]
        )
        halves = [(factors(a).topics(count), factors(b).topics(count)) for a, b in splits]
        given = {
            name: getattr(self, name) if self.mask is not None or name == "sparsity" else 0
            for name in GRID
        }
        strengths = best_strengths(halves[:SHAPING_HALVINGS], shaper, given)
        self.strengths_ = strengths._asdict()
        topics = shaper(mixing @ whole.means, strengths)
        if count:
            return mixing, topics, names
        kept = replicating(topics, halves, shaper, strengths)
        return mixing[kept], topics[kept], [names[k] for k in kept]

    def _fit_concepts(
        self,
        found: Discriminant,
        codes: np.ndarray,
        targets: pd.DataFrame | None,
        priors: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray | None]:
        if targets is None or targets.empty:
            return np.empty((0, self.n_features_in_ + 1)), None
        if priors is not None and np.shape(priors) != (targets.shape[1], self.n_features_in_):
            raise InputError(
                f"priors has shape {np.shape(priors)}. Give a row for each of the ontology's "
                f"{targets.shape[1]} concepts, with {self.n_features_in_} voxels."
            )
        priors = np.asarray(priors, float) if self.literature and priors is not None else None
        return concept_weights(found, codes, targets.to_numpy(), priors)
