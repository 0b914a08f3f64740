"""Turn maps into bags of (voxel, sign) words."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from cogstruct.models.arrays import validate
from cogstruct.models.scaling import floored
from cogstruct.models.topics.predictor import Words


class Discretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Count how many whole units each voxel lies above or below zero, up to ``n_levels``.

    The columns are every voxel's positive word, then every voxel's negative word.

    Parameters
    ----------
    literal
        Take the paper's levels: the largest value of each sign is the top level, so that one
        extreme voxel can leave most others with no word. By default each voxel is scaled by its
        root mean square, and the 99th percentile of the non-zero sizes is the top level.
    baseline
        Add the training voxels' mean count to every word. LDA takes a small count to be more
        precise than a large one, whereas a map is as noisy near zero as anywhere; the baseline
        evens this out, and lets proportions reflect a map's strength or a lesion's size.
    """

    def __init__(
        self, n_levels: int = 20, *, literal: bool = False, baseline: bool = False
    ) -> None:
        self.n_levels = n_levels
        self.literal = literal
        self.baseline = baseline

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X = validate(self, X, dtype=[np.float32, np.float64])
        if self.literal or not X.any():
            top = np.outer([X.max(), -X.min()], np.ones(X.shape[1]))
        else:
            rms = floored(np.sqrt(np.einsum("ij,ij->j", X, X, dtype=float) / len(X)))
            sizes = np.abs(X / rms.astype(X.dtype))[X != 0]
            top = np.tile(rms * np.quantile(sizes, 0.99, overwrite_input=True), (2, 1))
        self.unit_ = np.maximum(top, 0) / self.n_levels
        plain = Words(self.unit_, self.n_levels)
        self.baseline_ = 2 * float(plain.counts(X).mean(dtype=float)) if self.baseline else 0.0
        return self

    def words(self) -> Words:
        check_is_fitted(self)
        return Words(self.unit_, self.n_levels, self.baseline_)

    def transform(self, X: np.ndarray) -> np.ndarray:
        words = self.words()
        return words.counts(validate(self, X, dtype=[np.float32, np.float64], reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        voxels = super().get_feature_names_out(input_features)
        return np.array([f"{voxel}{sign}" for sign in "+-" for voxel in voxels], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
