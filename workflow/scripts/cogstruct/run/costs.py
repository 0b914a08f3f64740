"""Memory and time to ask a cluster for, from the size of the data."""

from cogstruct.models.registry import MODELS
from cogstruct.run.plan import Plan

# Rough seconds in a study of 250 maps. Other steps take 1.
STEPS = {"starts": 3.5, "unseen_concepts": 2, "names": 6, "brain_maps": 4, "report": 35, "all": 0}
BRAIN_MM3 = 2.2e6
MAX_FEATURES = 2000
BSL_MINUTES = 0.5  # per megabyte of maps: ten times what a refit and its halves take


def megabytes_of_maps(plan: Plan) -> float:
    """All maps, as float32, at the finest size that the run may choose."""
    size = plan.config.voxel_size or min(plan.config.resolved("voxel_sizes"))
    n_voxels = MAX_FEATURES if plan.config.features else BRAIN_MM3 / size**3
    return 4e-6 * plan.n_maps * n_voxels


def memory_mb(plan: Plan, copies: float, attempt: int) -> int:
    gram_matrices = 6 * 8e-6 * min(plan.n_maps, 4000) ** 2
    return round((1200 + copies * megabytes_of_maps(plan) + gram_matrices) * 2 ** (attempt - 1))


def minutes(plan: Plan, per_megabyte: float, attempt: int) -> int:
    return round((5 + per_megabyte * megabytes_of_maps(plan)) * 2 ** (attempt - 1))


def search_size(plan: Plan) -> float:
    """The topic grid's work, relative to the quick preset's."""
    config = plan.config
    return (
        sum(config.resolved("n_topics"))
        * (config.inner_folds + config.resolved("restarts"))
        * len(config.resolved("c_grid"))
        / 1400
    )


def fit_minutes_per_megabyte(plan: Plan, model: str) -> float:
    return BSL_MINUTES if model in plan.having("regions") else search_size(plan)


def share_of_time(rule: str, model: str | None) -> float:
    """Roughly, beside the other jobs of a run. The progress bar learns the unit as it goes."""
    if rule in ("fit", "refit") and model:
        seconds = 3 if MODELS[model].regions else 1.5 if MODELS[model].topics else 0.5
        return seconds * (3 if rule == "refit" else 1)
    return STEPS.get(rule, 1)
