"""A map's concepts: from the tasks that it resembles, and from what the literature reports."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from cogstruct.models.classes import balance, class_means
from cogstruct.models.concepts.discriminant import Discriminant, on_maps
from cogstruct.models.concepts.noise import Classes
from cogstruct.models.concepts.predictor import linear
from cogstruct.models.scaling import raised

# In units of a map's squared length. The first is large, since a new task is none of the known.
TASK_RIDGE, CONCEPT_RIDGE = 0.5, 0.01


def concept_weights(
    found: Discriminant, codes: np.ndarray, has: np.ndarray, priors: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The logits' weights on a map and, given ``priors``, on what it has above its median.

    ``has`` is classes × concepts.
    """
    cross, literature = found.cross, None
    scores = cross.read(lambda classes: from_tasks(classes, has, found.ridge))
    if priors is not None:
        rises = raised(found.values)
        literature = from_literature(rises, codes, has, priors)
        scores += linear(rises[cross.rows], literature)
    slope, offset = _calibration(scores, has[cross.codes], balance(cross.codes))
    weights = slope * on_maps(from_tasks(found.classes, has, found.ridge), found.scaling)
    weights[:, -1] += offset
    return weights, None if literature is None else slope * literature


def from_tasks(classes: Classes, has: np.ndarray, ridge: float) -> np.ndarray:
    """Ridge regression of the concepts on the class means, in the noise's metric.

    Where the classes tell all concepts apart, each concept's own map is known, and is read instead.
    """
    centre, usual = classes.means.mean(axis=0), has.mean(axis=0)
    if np.linalg.matrix_rank(has) == has.shape[1] < len(has):
        maps = np.linalg.solve(has.T @ has + np.eye(has.shape[1]), has.T) @ classes.means
        weights = _dual(classes, maps, ridge, CONCEPT_RIDGE)
    else:
        weights = (has - usual).T @ _dual(classes, classes.means - centre, ridge, TASK_RIDGE)
    return np.c_[weights, usual - weights @ centre]


def _dual(classes: Classes, maps: np.ndarray, ridge: float, penalty: float) -> np.ndarray:
    """Filters that give a map's loadings on ``maps``, by penalised generalised least squares."""
    whitened = classes.whiten(maps, ridge).astype(float)
    gram = whitened @ maps.T
    gram += np.eye(len(gram)) * (penalty * gram.diagonal().mean() + 1e-30)
    return np.linalg.solve(gram, whitened)


def from_literature(
    rises: np.ndarray, codes: np.ndarray, has: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Each prior's standardised score, times one slope that all concepts share.

    So the concepts that training has say how far to trust the priors of those that it lacks, and
    priors that the maps do not bear out count for nothing.
    """
    scores = rises @ priors.T
    centre = class_means(scores, codes).mean(axis=0)
    sd = np.sqrt(class_means((scores - centre) ** 2, codes).mean(axis=0))
    gains = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0)
    known = (np.ptp(has, axis=0) > 0) & (sd > 0)
    means = class_means((scores - centre) * gains, codes)[:, known]
    # Over class means, since noise flattens a slope; but noise must not more than double it.
    gains *= (
        max(np.mean(means * has[:, known]), 0) / max(np.mean(means**2), 0.5) if known.any() else 0
    )
    return np.c_[priors, -centre] * gains[:, None]


def _calibration(
    scores: np.ndarray, present: np.ndarray, counts: np.ndarray
) -> tuple[float, float]:
    """One curve for all concepts, so that those which training lacks have one too."""
    if not np.ptp(present):
        return 0.0, (2.0 * present.flat[0] - 1) * np.log(present.size + 1)
    weights = np.repeat(counts, scores.shape[1])
    fit = LogisticRegression(C=10).fit(scores.reshape(-1, 1), present.ravel(), weights)
    return max(fit.coef_.item(), 0), fit.intercept_.item()
