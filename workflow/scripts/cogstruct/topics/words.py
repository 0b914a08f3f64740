"""Turn maps into bags of (voxel, sign) words."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data


class Discretizer(TransformerMixin, BaseEstimator):
    """Count how many units each voxel lies above or below zero, up to ``n_levels``.

    The columns are every voxel's positive word, then every voxel's negative word.
    """

    def __init__(self, n_levels: int = 20, *, literal: bool = False) -> None:
        self.n_levels = n_levels
        self.literal = literal

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=[np.float32, np.float64])
        if self.literal:
            top = np.outer([X.max(), -X.min()], np.ones(X.shape[1]))
        else:
            rms = np.sqrt(np.mean(X**2, axis=0))
            rms = np.maximum(rms, 0.1 * rms.mean()) if rms.any() else rms + 1
            size = np.abs(X / rms)[X != 0]
            top = np.tile(rms * (np.quantile(size, 0.99) if size.size else 1), (2, 1))
        self.unit_ = np.where(top > 0, top, np.inf) / self.n_levels
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float32, np.float64], reset=False)
        counts = np.hstack([X / self.unit_[0], -X / self.unit_[1]], dtype=np.float32)
        return np.floor(counts + 1e-4).clip(0, self.n_levels)

    def signed_maps(self, counts: np.ndarray) -> np.ndarray:
        """Positive less negative words, in the units of the maps."""
        unit = np.where(np.isfinite(self.unit_), self.unit_, 0)
        positive, negative = np.split(counts, 2, axis=1)
        return positive * unit[0] - negative * unit[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
