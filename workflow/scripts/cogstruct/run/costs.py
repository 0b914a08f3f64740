"""Memory and time to ask a cluster for, from the size of the data."""

from cogstruct.run.plan import Plan

BRAIN_MM3 = 2.2e6
MAX_FEATURES = 2000
BSL_MINUTES = 4e-10  # per unit of work; about right for hcp24 and stroke in docs/results.md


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


def bsl_copies(plan: Plan) -> float:
    """BSL's memory, in copies of the maps: per class, smoothed maps and maps × maps matrices."""
    matrices = 10 * 8e-6 * plan.n_maps**2 / megabytes_of_maps(plan)
    return 30 + plan.n_outputs * (3 + matrices)


def bsl_minutes(plan: Plan) -> float:
    """One fit to all maps."""
    n_voxels = megabytes_of_maps(plan) / 4e-6 / plan.n_maps
    return BSL_MINUTES * plan.n_outputs * plan.n_maps**2 * (plan.n_maps + n_voxels / 10)


def fit_request(plan: Plan, model: str) -> tuple[float, float]:
    """Copies of the maps, and minutes per megabyte of them."""
    if model in plan.having("regions"):
        return bsl_copies(plan), 5 * bsl_minutes(plan) / megabytes_of_maps(plan)
    return 20, search_size(plan)


def warnings(plan: Plan) -> list[str]:
    """Costs that grow faster than the number of maps, told before the run starts."""
    hours = bsl_minutes(plan) * (plan.config.folds / 2 + 1.25) / 60
    if not (costly := plan.having("regions")) or hours < 1:
        return []
    others = ",".join(name for name in plan.models if name not in costly)
    return [
        f"BSL's time grows with the cube of the number of maps. For {plan.n_maps} maps, expect "
        f"very roughly {hours:,.0f} core hours, and up to "
        f"{memory_mb(plan, bsl_copies(plan), 1) / 1000:,.0f} GB per job."
        + (f" To leave it out, add models={others}" if others else "")
    ]
