"""Turn maps into bags of (voxel, sign) words."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data


class Discretizer(TransformerMixin, BaseEstimator):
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
        X = validate_data(self, X, dtype=[np.float32, np.float64])
        if self.literal or not X.any():
            top = np.outer([X.max(), -X.min()], np.ones(X.shape[1]))
        else:
            rms = np.sqrt(np.einsum("ij,ij->j", X, X, dtype=float) / len(X))
            # A voxel that is nearly always zero would otherwise turn rounding error into words.
            rms = np.maximum(rms, 0.1 * rms.mean())
            sizes = np.abs(X / rms.astype(X.dtype))[X != 0]
            top = np.tile(rms * np.quantile(sizes, 0.99, overwrite_input=True), (2, 1))
        # Signs × voxels; 0 where training had no value to set a level by, and so no words.
        self.unit_ = np.maximum(top, 0) / self.n_levels
        self.baseline_ = 2 * float(self._counts(X).mean(dtype=float)) if self.baseline else 0.0
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        counts = self._counts(validate_data(self, X, dtype=[np.float32, np.float64], reset=False))
        counts += self.baseline_
        return counts

    def _counts(self, X: np.ndarray) -> np.ndarray:
        signed_unit = np.where(self.unit_ > 0, self.unit_, np.inf) * [[1], [-1]]
        counts = np.empty((len(X), *signed_unit.shape), np.float32)
        np.divide(X[:, None], signed_unit, out=counts)
        counts += 1e-4  # a value exactly on a level stays on it, whatever the rounding
        np.floor(counts, out=counts).clip(0, self.n_levels, out=counts)
        return counts.reshape(len(X), -1)

    def signed_maps(self, counts: np.ndarray) -> np.ndarray:
        """Positive less negative words, in the units of the maps."""
        positive, negative = np.split(counts - self.baseline_, 2, axis=1)
        return positive * self.unit_[0] - negative * self.unit_[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
