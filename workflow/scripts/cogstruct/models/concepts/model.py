"""The concept model."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from cogstruct.errors import InputError, some
from cogstruct.models.arrays import validate
from cogstruct.models.classes import class_means
from cogstruct.models.concepts import readout
from cogstruct.models.concepts.factors import factorise
from cogstruct.models.concepts.noise import Classes
from cogstruct.models.concepts.predictor import Mixture, scaled
from cogstruct.models.concepts.shaping import GRID, Shaper, Strengths
from cogstruct.models.concepts.validation import CrossFit
from cogstruct.models.folds import inner_splits
from cogstruct.models.kinship import kindred_maps
from cogstruct.models.scaling import floored
from cogstruct.models.training import Fit, Training

N_FOLDS = 4
RIDGES = (1.0, 3.0, 10.0, 100.0)


class ConceptModel(ClassifierMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A map is Σ θ_k β_k + noise, with loadings θ ≥ 0 and signed topic maps β that classes share.

    Parameters
    ----------
    n_components
        Topics. By default one per class, up to 12. The class means hold at most one per class;
        any more are axes along which maps vary within their class, and classify nothing.
    mask
        A 2-D or 3-D boolean array whose true cells, in C order, are the columns, and whose first
        axis runs between left and right. Without it there is no smoothness or symmetry.
    midline
        The index along that axis at which x = 0. By default, the mask's centre.
    smoothness, symmetry, sparsity
        As in ``Strengths``; 0 is off, and ``"auto"`` is chosen on the training maps. Symmetry is
        off unless asked for, since it hides laterality.
    named_topics, concept_target
        Given an ontology: whether topics are tied to its concepts, and whether the model is
        trained to predict them.
    n_init
        Starts of the search for sparse topics; the sparsest is kept.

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
        mask: np.ndarray | None = None,
        *,
        midline: float | None = None,
        smoothness: float | str = "auto",
        symmetry: float | str = 0,
        sparsity: float | str = "auto",
        named_topics: bool = True,
        concept_target: bool = True,
        n_init: int = 2,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.mask = mask
        self.midline = midline
        self.smoothness = smoothness
        self.symmetry = symmetry
        self.sparsity = sparsity
        self.named_topics = named_topics
        self.concept_target = concept_target
        self.n_init = n_init
        self.random_state = random_state

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        ontology: pd.DataFrame | None = None,
    ) -> Self:
        """``groups`` names each map's person; without it, that is judged from the maps.

        ``ontology`` has a row per label and a 0/1 column per concept.
        """
        X, y = validate(self, X, y, dtype=[np.float32, np.float64], ensure_min_samples=4)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("ConceptModel needs two classes, but the labels hold 1 class.")
        if ontology is not None:
            if absent := [str(label) for label in self.classes_ if label not in ontology.index]:
                raise InputError(f"The ontology's index lacks the labels {some(absent)}.")
            ontology = ontology.reindex(self.classes_).astype(int)
        rng = check_random_state(self.random_state)
        n_topics = self.n_components or min(len(self.classes_), 12)
        groups = kindred_maps(X) if groups is None else np.asarray(groups)
        seed = rng.randint(2**31 - 1)
        cross, noise = self._choose_noise(X, codes, groups, seed)
        classes = Classes(scaled(X, self._norm, self.scale_), codes, len(self.classes_), seed)
        mixing, names, self.converged_ = factorise(
            classes.means,
            classes.whiten(classes.means, self.ridge_) / noise,
            n_topics,
            targets=ontology if self.concept_target else None,
            assignments=ontology if self.named_topics else None,
            seeds=rng.randint(2**31 - 1, size=self.n_init),
        )
        shaper = Shaper(self.mask, X.shape[1], self.midline)
        strengths, loadings = self._choose_strengths(cross, mixing, shaper)
        self._keep_topics(classes, shaper(mixing @ classes.means, strengths), n_topics)
        self.topic_names_ = [
            name or f"topic {k + 1}"
            for k, name in enumerate(names + [""] * (n_topics - len(names)))
        ]
        self._fit_readouts(cross, loadings, ontology)
        return self

    def fit_to(self, training: Training) -> Fit:
        self.set_params(mask=training.space.lattice, midline=training.space.midline)
        self.fit(training.values, training.outcome, training.groups, training.ontology)
        return Fit(self._predictor(), {"topics": self.components_}, self.diagnostics())

    def loadings(self, X: np.ndarray) -> np.ndarray:
        """θ: maps × topics, such that θ ``components_`` approximates the map."""
        return self._predictor().loadings(self._checked(X))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Topic proportions. A map with no loading gets equal ones."""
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
            "topics_used": self.topics_used_,
            **self.strengths_,
        }

    @property
    def _norm(self) -> float | None:
        return self.norm_ if self.unit_norm_ else None

    def _checked(self, X: np.ndarray) -> np.ndarray:
        return validate(self, X, dtype=float, reset=False)

    def _predictor(self) -> Mixture:
        check_is_fitted(self)
        return Mixture(
            self.classes_,
            self._norm,
            self.scale_,
            self.filters_,
            self.root_,
            self.topics_,
            self.sizes_,
            self.class_weights_,
            self.concept_weights_,
            self.topic_names_,
            self.concept_names_,
        )

    def _choose_noise(
        self, X: np.ndarray, codes: np.ndarray, groups: np.ndarray, seed: int
    ) -> tuple[CrossFit, float]:
        """Whether maps are brought to one norm, and how far the noise covariance is shrunk."""
        self.norm_ = float(np.sqrt(np.vecdot(X, X)).mean()) or 1.0
        splits, best = inner_splits(codes, "label", groups, N_FOLDS, seed), None
        for unit_norm in (False, True):
            values = (normalize(X) * self.norm_ if unit_norm else X).astype(np.float32)
            sd = (values - class_means(values, codes)[codes]).std(axis=0)
            scale = floored(sd, 1e-4 * self.norm_ / np.sqrt(len(sd)))
            values /= scale
            cross = CrossFit(values, codes, splits, seed)
            for ridge in RIDGES:
                noise, loss = cross.full_rank(ridge)
                if best is None or loss < best[0]:
                    best = loss, cross, noise
                    self.unit_norm_, self.scale_, self.ridge_ = unit_norm, scale, ridge
        assert best is not None
        return best[1:]

    def _choose_strengths(
        self, cross: CrossFit, mixing: np.ndarray, shaper: Shaper
    ) -> tuple[Strengths, np.ndarray]:
        """Raise each in turn for as long as that lowers the loss on left-out people."""
        given = {
            name: getattr(self, name) if self.mask is not None or name == "sparsity" else 0
            for name in GRID
        }
        best = Strengths(**{name: value for name, value in given.items() if value != "auto"})
        loadings = cross.loadings(mixing, self.ridge_, shaper, best)
        loss = cross.calibration(loadings)[1]
        for name in (name for name in GRID if given[name] == "auto"):
            for value in GRID[name]:
                trial = best._replace(**{name: value})
                trial_loadings = cross.loadings(mixing, self.ridge_, shaper, trial)
                if (trial_loss := cross.calibration(trial_loadings)[1]) > loss:
                    break
                best, loadings, loss = trial, trial_loadings, trial_loss
        self.strengths_ = best._asdict()
        return best, loadings

    def _keep_topics(self, classes: Classes, shared: np.ndarray, n_topics: int) -> None:
        self.filters_, self.root_ = classes.projection(shared, self.ridge_)
        self.topics_ = np.zeros((n_topics, shared.shape[1]))
        known = np.vstack([shared, classes.axes[: n_topics - len(shared)]])
        self.topics_[: len(known)] = known
        maps = self.topics_ * self.scale_
        self.sizes_ = np.maximum(np.linalg.norm(maps, axis=1) / self.norm_, 1e-30)
        self.components_ = maps / self.sizes_[:, None]

    def _fit_readouts(
        self, cross: CrossFit, loadings: np.ndarray, ontology: pd.DataFrame | None
    ) -> None:
        def widened(weights: np.ndarray) -> np.ndarray:
            """For ``loadings``'s units, and with no weight on the topics that classify nothing."""
            wide = np.zeros((len(weights), len(self.sizes_) + 1))
            wide[:, : loadings.shape[1]] = weights[:, :-1] / self.sizes_[: loadings.shape[1]]
            wide[:, -1] = weights[:, -1]
            return wide

        weights = readout.class_weights(loadings, cross.codes, cross.n_classes)
        self.class_weights_ = widened(weights / cross.calibration(loadings)[0])
        self.topics_used_ = int(np.sum(np.ptp(loadings, axis=0) > 1e-6))
        if ontology is None or not self.concept_target:
            ontology = pd.DataFrame(index=self.classes_)
        self.concept_names_ = [str(name) for name in ontology.columns]
        self.concept_weights_ = widened(
            readout.concept_weights(loadings, ontology.to_numpy()[cross.codes])
        )
