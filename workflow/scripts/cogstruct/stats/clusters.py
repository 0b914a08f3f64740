"""BSL's supported clusters answer to the same design as the significant voxels."""

from collections.abc import Sequence
from dataclasses import replace

from cogstruct.models.training import Cluster
from cogstruct.stats.effects import effects
from cogstruct.stats.lesion_volume import beyond_volume
from cogstruct.stats.voxel_test import is_testable
from cogstruct.validation.trials import Learner, Trial
from cogstruct.validation.tuning import Tuning
from cogstruct.validation.view import View


def held_to_design(
    clusters: Sequence[Cluster], tuning: Tuning, learner: Learner, choice: Trial
) -> list[Cluster]:
    """None is supported in too few people; and in lesions, only what holds beyond their volume."""
    view = tuning.view
    if not any(cluster.supported for cluster in clusters):
        return list(clusters)
    if not any(map(is_testable, effects(view.design))):
        return [replace(cluster, supported=False) for cluster in clusters]
    if not (sized := beyond_volume(view.design, view.stack)):
        return list(clusters)
    others = learner.fit(
        tuning.search.training(View(sized, view.stack, view.rows)), choice
    ).clusters
    return [_confirmed(cluster, others) for cluster in clusters]


def _confirmed(cluster: Cluster, others: Sequence[Cluster]) -> Cluster:
    same = [other for other in others if other.meets(cluster)]
    return replace(
        cluster,
        p_value=max(cluster.p_value, min((other.p_value for other in same), default=1.0)),
        supported=cluster.supported and any(other.supported for other in same),
    )
