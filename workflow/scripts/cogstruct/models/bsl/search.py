"""Maximise the evidence in stages: the diffuse prior, then rounds that add and prune clusters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from cogstruct.models.bsl.evidence import Evidence, Likelihood
from cogstruct.models.bsl.kernel import Kernel
from cogstruct.models.bsl.prior import Prior, usual_width

# The nats that a cluster must add; with less, dense weights are taken for clusters. Labels say
# little per map and a plane has few places to try, so there it is less: validation guards it.
CLUSTER_COST, PLANAR_CLASS_COST = 6.0, 2.0
WIDTHS = (0.6, 1.0, 1.8)  # of the clusters that are tried at each voxel, in usual widths
PROPOSALS = 3  # per output and round
ROUNDS = 6
LOG_NOISES = (-9.0, 1.0)
# Optimising a cluster's shape adds about this much, so one that far short of its cost is tried.
HEADROOM = 1.5
MUTED = 0.1
# L-BFGS-B's first step is the gradient itself, which undamped would leap to the bounds.
DAMPING = 5.0
PATIENCE, TOLERANCE = 3, 0.05  # nats per step and output


class State(NamedTuple):
    priors: list[Prior]  # one per output, or one that all share
    parameters: np.ndarray
    evidence: Evidence
    objective: float  # the log evidence and log hyperprior, less each cluster's cost
    converged: bool = True


class Search:
    def __init__(self, kernel: Kernel, likelihood: Likelihood, max_iter: int) -> None:
        self.kernel, self.likelihood, self.max_iter = kernel, likelihood, max_iter
        self.n_evaluations = 0
        planar = sum(n > 1 for n in kernel.lattice.shape) < 3
        self.cost = PLANAR_CLASS_COST if planar and likelihood.n_outputs > 1 else CLUSTER_COST

    def diffuse(self, smooth: bool) -> State:
        unit = Prior.diffuse(self.kernel.lattice, 1e-12, 1.0, smooth)
        half = self.likelihood.signal / 2
        floor = half / max(self.kernel(unit)[0].diagonal().mean(), 1e-3)
        return self.optimise(
            [Prior.diffuse(unit.lattice, half, floor, smooth)], self.likelihood.start
        )

    def with_clusters(self, state: State, max_clusters: int) -> State:
        lattice = self.kernel.lattice
        widths = usual_width(lattice) * np.array(WIDTHS)
        # Each map's response to a cluster at each voxel, if its weights took the cluster's shape.
        responses = np.vstack([lattice.blur(self.kernel.values, np.sqrt(2) * w) for w in widths])

        def grown(start: State) -> State:
            priors = start.priors * (self.likelihood.n_outputs // len(start.priors))
            for output, prior in enumerate(priors):
                room = min(PROPOSALS, max_clusters - len(prior.clusters))
                for place, weight in self._proposals(responses, start.evidence, output, room):
                    width, voxel = divmod(place, len(lattice.points))
                    priors[output] = priors[output].with_cluster(
                        weight, lattice.points[voxel], widths[width]
                    )
            if all(
                len(new.clusters) == len(old.clusters)
                for new, old in zip(priors, cycle(start.priors))
            ):
                return start
            return self._pruned(self.optimise(priors, start.parameters))

        # A diffuse prior hides clusters by explaining them in part, so the first round mutes it.
        muted = [prior.muted(MUTED) for prior in state.priors]
        candidate = grown(self.evaluate(muted, np.zeros_like(state.parameters))[0])
        state = max(state, candidate, key=lambda state: state.objective)
        for _ in range(ROUNDS):
            candidate = grown(state)
            if candidate.objective < state.objective + PATIENCE * TOLERANCE:
                break
            state = candidate
        return state

    def evaluate(self, priors: list[Prior], parameters: np.ndarray) -> tuple[State, np.ndarray]:
        """The state, and the gradient of its objective in ``parameters`` and each theta."""
        self.n_evaluations += 1
        kernels, pullbacks = zip(*map(self.kernel, priors), strict=True)
        evidence = self.likelihood(kernels * (self.likelihood.n_outputs // len(priors)), parameters)
        slopes = evidence.slopes.sum(axis=0)[None] if len(priors) == 1 else evidence.slopes
        objective = evidence.log + sum(map(self._log_hyperprior, priors))
        gradients = [evidence.gradient] + [
            prior.log_density()[1] + pullback(slope)
            for prior, pullback, slope in zip(priors, pullbacks, slopes, strict=True)
        ]
        return State(priors, parameters, evidence, objective), np.concatenate(gradients)

    def optimise(self, priors: list[Prior], parameters: np.ndarray) -> State:
        parts = [parameters, *(prior.theta for prior in priors)]
        ends = np.cumsum([len(part) for part in parts])[:-1]
        bounds = np.vstack(
            [np.tile(LOG_NOISES, (len(parameters), 1)), *(p.bounds() for p in priors)]
        )
        best: list[State] = []
        history: list[float] = []

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            own, *thetas = np.split(point.copy(), ends)
            moved = [replace(p, theta=theta) for p, theta in zip(priors, thetas, strict=True)]
            state, gradient = self.evaluate(moved, own)
            best[:] = [max([*best, state], key=lambda state: state.objective)]
            return -state.objective / DAMPING, -gradient / DAMPING

        def stop_when_settled(intermediate_result: Any) -> None:
            history.append(best[0].objective)
            recent = history[-1 - PATIENCE :]
            enough = PATIENCE * TOLERANCE * len(priors)
            if len(recent) > PATIENCE and recent[-1] - recent[0] < enough:
                raise StopIteration

        options = {"maxiter": self.max_iter, "maxls": 5}
        minimize(
            loss,
            np.concatenate(parts),
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            callback=stop_when_settled,
            options=options,
        )
        return best[0]._replace(converged=len(history) < self.max_iter)

    def _proposals(
        self, responses: np.ndarray, evidence: Evidence, output: int, room: int
    ) -> Iterator[tuple[int, float]]:
        """Rows of ``responses`` that would raise the evidence most, each given those before it.

        A response φ with q = φᵀa and s = φᵀRφ gains most at a weight of (q² − s) / s².
        """
        pulled = responses @ evidence.precisions[output].astype(responses.dtype)
        q = (responses @ evidence.residuals[output].astype(responses.dtype)).astype(float)
        s = np.vecdot(pulled, responses).astype(float)
        least, taken = 1e-6 * s.max() + 1e-30, np.empty((0, len(s)))
        for _ in range(room):
            z2 = np.maximum(q**2 / np.maximum(s, least), 1)
            best = int(z2.argmax())
            if (z2[best] - 1 - np.log(z2[best])) / 2 < self.cost - HEADROOM:
                return
            weight = (z2[best] - 1) / max(s[best], least)
            yield best, weight
            scale = np.sqrt(1 / weight + s[best])
            overlap = (responses @ pulled[best] - taken[:, best] @ taken) / scale
            q, s = q - overlap * q[best] / scale, s - overlap**2
            taken = np.vstack([taken, overlap])

    def _pruned(self, state: State) -> State:
        """Drop each cluster that is worth less than it costs, the lightest first."""
        priors, objective = list(state.priors), state.objective
        kernels = [self.kernel(prior)[0] for prior in priors]
        for output, prior in enumerate(state.priors):
            dropped: list[int] = []
            for index in np.argsort(prior.blobs.sum(axis=1)):
                fewer = prior.without_clusters([*dropped, index])
                trial = [*priors[:output], fewer, *priors[output + 1 :]]
                changed = [*kernels[:output], self.kernel(fewer)[0], *kernels[output + 1 :]]
                value = self.likelihood.log(changed, state.parameters) + sum(
                    map(self._log_hyperprior, trial)
                )
                if value > objective:
                    priors, kernels, objective = trial, changed, value
                    dropped.append(index)
        return self.optimise(priors, state.parameters) if objective > state.objective else state

    def _log_hyperprior(self, prior: Prior) -> float:
        return prior.log_density()[0] - self.cost * len(prior.clusters)
