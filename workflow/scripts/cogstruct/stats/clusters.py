"""BSL's supported clusters answer to the same design as the significant voxels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogstruct.models.training import Cluster, Fit
from cogstruct.stats.effects import Effect, effects
from cogstruct.stats.lesion_volume import beyond_volume
from cogstruct.stats.permutation import ALPHA
from cogstruct.stats.voxel_test import is_testable, voxel_test
from cogstruct.validation.trials import Learner, Trial
from cogstruct.validation.tuning import Tuning
from cogstruct.validation.view import View

N_SHUFFLES = 199


def held_to_design(fit: Fit, tuning: Tuning, learner: Learner, choice: Trial) -> list[Cluster]:
    """None is supported in too few people, nor where a map's size could account for it.

    Large lesions do harm anywhere; and at unit norm, a noisier map has less of what all maps share.
    In those cases a second fit, to unscaled maps and beyond any lesion's volume, must agree.
    """
    clusters, view = list(fit.clusters), tuning.view
    if not any(cluster.supported for cluster in clusters):
        return clusters
    if not (testable := list(filter(is_testable, effects(view.design)))):
        return [replace(cluster, supported=False) for cluster in clusters]
    if sized := beyond_volume(view.design, view.stack):
        view = View(sized, view.stack, view.rows)
    elif fit.diagnostics["scaling"] == "none" or not _sizes_differ(view, testable):
        return clusters
    training = tuning.search.training(view)
    options = training.options | {"scaling": "none", "calibrate": False}
    others = learner.fit(replace(training, options=options), choice).clusters
    return [_confirmed(cluster, others) for cluster in clusters]


def _sizes_differ(view: View, found: Sequence[Effect]) -> bool:
    sizes = np.linalg.norm(view.take(view.rows), axis=1, keepdims=True)
    return any(
        p.min() <= ALPHA
        for _, p in voxel_test([np.log1p(sizes / sizes.mean())], found, N_SHUFFLES, 0)
    )


def _confirmed(cluster: Cluster, others: Sequence[Cluster]) -> Cluster:
    same = [other for other in others if other.meets(cluster)]
    return replace(
        cluster,
        p_value=max(cluster.p_value, min((other.p_value for other in same), default=1.0)),
        supported=cluster.supported and any(other.supported for other in same),
    )
