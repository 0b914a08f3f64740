"""The Crammer–Singer SVM inside MedLDA, with its duals and warm starts.

    minimise ½‖η‖² + C Σ_d w_d max_y ( [y ≠ y_d] + (η_y − η_{y_d})ᵀ z_d )

The weights w make every class count equally.

ADMM splits the scores S = Z ηᵀ from the weights. Every step then treats all maps at once: a
topics × topics solve, which removes the poor conditioning of proportions, and a projection of
each map's duals onto the simplex.
"""

from functools import cache

import numpy as np

from cogstruct.models.classes import balance

RELAXATION = 1.7


def project_to_simplex(points: np.ndarray) -> np.ndarray:
    """The nearest point to each row that is non-negative and sums to 1."""
    top_means, sizes = _top_means(points.shape[1])
    threshold = (top_means @ np.sort(points, axis=1).T - 1 / sizes).max(axis=0)
    return np.maximum(points - threshold[:, None], 0)


@cache
def _top_means(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows that average the last n, n − 1, … of n values: far faster than short cumulative sums."""
    sizes = np.arange(n, 0, -1.0)[:, None]
    return np.triu(np.ones((n, n))) / sizes, sizes


class MarginSolver:
    """Each ``solve`` goes on from the last. At the optimum, η = C (w (labels − duals))ᵀ Z."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels  # maps × classes, 1 at the map's own class
        self.balance = balance(labels.argmax(axis=1))[:, None]
        self.duals = labels.copy()
        self.scores = np.zeros_like(labels)

    def solve(self, Z: np.ndarray, C: float, tol: float = 1e-3, max_iter: int = 2000) -> bool:
        """Step until the duality gap is small, by ``tol``; say whether it is."""
        Y, w = self.labels, self.balance
        # ADMM converges for any step; this one kept it quick from C = 1e-3 to 1e3.
        curvature = C * Z.var(axis=0).sum() + 1e-6
        step = 0.7 / np.sqrt(curvature) + 0.2 / curvature
        ridge = np.linalg.solve(np.eye(Z.shape[1]) / (step * C) + (w * Z).T @ Z, (w * Z).T)
        for iteration in range(1, max_iter + 1):
            pull = (Y - self.duals) / step
            self.weights = (ridge @ (self.scores + pull)).T
            fitted = Z @ self.weights.T
            target = self.scores + RELAXATION * (fitted - self.scores) - pull
            self.duals = project_to_simplex(Y + step * (target - Y))
            self.scores = target + (Y - self.duals) / step
            if iteration % 10 == 0 or iteration == max_iter:
                slack = np.vdot(w, (fitted + 1 - Y).max(axis=1)) - np.vdot(fitted, w * Y)
                self.objective = float(np.sum(self.weights**2) / 2 + C * slack)
                implied = C * Z.T @ (w * (Y - self.duals))
                dual = C * np.vdot(w * self.duals, 1 - Y) - np.sum(implied**2) / 2
                # At small C the objective is nearly that of η = 0, and only the gain on it counts.
                scale = min(self.objective, C * len(Z) * (1 + 1e-6) - dual)
                if self.objective - dual <= tol * scale:
                    return True
        return False
