"""The logistic classifier inside D-LDA and D-MMNB (Shan and Banerjee, 2011)."""

import numpy as np

PSEUDO_COUNT = 0.1


class Logistic:
    """Closed-form weights η under the bound η_yᵀz̄ − log Σ_k z̄_k Σ_h exp(η_hk) on log p(y | z).

    ``literal`` fixes the last class's weights at 0, as published, so its results depend on which
    label sorts last. By default every class has weights, and an equal say in them: the evidence
    in ηᵀz̄ is so slight that the largest class would otherwise win nearly every map.
    """

    def __init__(self, labels: np.ndarray, assignments: np.ndarray, literal: bool) -> None:
        self.labels = labels
        self.literal = literal
        self.weights = np.zeros((labels.shape[1], assignments.shape[1]))
        self.update(assignments)

    def update(self, assignments: np.ndarray) -> float:
        assignments = assignments + 1e-12  # keeps the logarithms finite for an unused topic
        if self.literal:
            xi = assignments @ np.exp(self.weights).sum(axis=0)
            self.weights = np.log(self.labels.T @ assignments / ((1 / xi) @ assignments))
            self.weights[-1] = 0
        else:
            sizes = self.labels.sum(axis=0)
            mass = (self.labels * sizes.mean() / sizes).T @ assignments + PSEUDO_COUNT
            self.weights = np.log(mass / mass.sum(axis=0))
        totals = np.exp(self.weights).sum(axis=0)
        xi = assignments @ totals
        own = self.labels @ self.weights
        self.tilt = own - totals / xi[:, None]
        return float(np.vdot(own, assignments) - np.log(xi).sum())
