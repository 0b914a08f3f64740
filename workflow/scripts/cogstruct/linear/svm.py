"""One-vs-all linear SVM, solved on the Gram matrix."""

from typing import Self

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC, LinearSVC

from cogstruct.folds import balance
from cogstruct.linear.decoder import LinearClassifier, scaled
from cogstruct.training import Candidates, Training

C_GRID = (1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1e3)
# Above this many maps the Gram matrix is too large, and liblinear's cost stays linear.
MAX_GRAM_MAPS = 4000


class LinearSVM(LinearClassifier):
    """Hinge-loss SVM of each class against the rest. Every class weighs the same."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: np.ndarray, y: np.ndarray, gram: np.ndarray | None = None) -> Self:
        """``gram`` is X Xᵀ, for a caller that fits many C."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        sides = [codes == code for code in range(len(self.classes_))]
        weights = balance(codes)
        if len(X) > MAX_GRAM_MAPS:
            solver = LinearSVC(C=self.C, loss="hinge", random_state=0)
            fits = [clone(solver).fit(X, side, weights) for side in sides]
            self.coef_ = np.vstack([fit.coef_ for fit in fits])
        else:
            gram = gram_matrix(X) if gram is None else gram
            fits = [SVC(C=self.C, kernel="precomputed").fit(gram, side, weights) for side in sides]
            duals = np.zeros((len(fits), len(X)), X.dtype)
            for row, fit in zip(duals, fits, strict=True):
                row[fit.support_] = fit.dual_coef_[0]
            self.coef_ = duals @ X
        self.intercept_ = np.concatenate([fit.intercept_ for fit in fits])
        return self


def gram_matrix(X: np.ndarray) -> np.ndarray | None:
    return (X @ X.T).astype(np.float64) if len(X) <= MAX_GRAM_MAPS else None


def candidates(training: Training) -> Candidates:
    for scaler, values, grid in scaled(training, C=training.options.get("C", C_GRID)):
        gram = gram_matrix(values)
        for settings in grid:
            svm = LinearSVM(settings["C"]).fit(values, training.outcome, gram)
            yield settings, svm.on_raw_values(scaler)
