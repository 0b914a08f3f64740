"""Check that the maps hold one statistic, and that each row takes the volume that it means."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from cogstruct.audit.measures import Measures
from cogstruct.data.table import column_key

STATISTIC_NAMES = {
    "z": re.compile(r"zstat\d|_stat-z_|^ZStatistic"),
    "t": re.compile(r"(^|_)tstat\d|spmT_\d|_stat-t_|^TStatistic"),
    "effect": re.compile(r"(^|_)(cope|pe)\d+\.|(con|beta)_\d{4}|_stat-effect_"),
    "variance": re.compile(r"varcope\d|_stat-variance_"),
    "F": re.compile(r"fstat\d|spmF_\d|_stat-F_|^FStatistic"),
    "p": re.compile(r"_stat-p_"),
}


def statistic(one: Measures) -> str:
    """What the map holds once it is read, or "" where nothing says."""
    if one.is_converted:
        return "z"
    overruled = one.dof == math.inf and one.contents.statistic == "t"
    return _named(one) if overruled else one.contents.statistic or _named(one)


def usual_statistic(maps: list[Measures]) -> str:
    counts = Counter(filter(None, map(statistic, maps)))
    return max(sorted(counts), key=counts.__getitem__, default="")


def check_statistic(one: Measures, usual: str) -> Iterator[str]:
    claims = {_named(one), one.contents.statistic} - {"t", ""}
    if one.is_converted and claims:
        yield one.entry.problem(
            f"is a map of {min(claims)} by its name or header, but has degrees of freedom as a t "
            "map does. If it is no t map, set its dof to inf."
        )
    elif usual and (kind := statistic(one)) not in (usual, ""):
        remedy = "Use one statistic"
        if {kind, usual} == {"t", "z"}:
            remedy = "Give the t maps' degrees of freedom, in a dof column or to decode as --dof"
        yield one.entry.problem(
            f"is a map of {kind} by its name or header, among maps of {usual}. {remedy}."
        )


def check_conditions(maps: list[Measures]) -> Iterator[str]:
    """AFNI's volumes shift with a person's regressors, so a number may pick the wrong one."""
    classes = defaultdict(list)
    for one in maps:
        if one.contents.condition:
            classes[one.entry.outcome if isinstance(one.entry.outcome, str) else ""].append(one)
    for label, members in classes.items():
        [(commonest, count)] = Counter(map(_condition, members)).most_common(1)
        taken = {(one.entry.path, _condition(one)) for one in members}
        for one in members:
            offered = {column_key(brick.condition): brick.condition for brick in one.bricks}
            is_named = label and column_key(label) in offered
            if one.entry.brick or not (is_named or count > len(members) / 2):
                continue
            meant = column_key(label) if is_named else commonest
            if meant in offered and (one.entry.path, meant) not in taken:
                yield one.entry.problem(
                    f"is the volume {one.contents.label!r}, where {offered[meant]!r} seems to be "
                    f"meant. Take that, or confirm this one as FILE[{one.contents.label}]."
                )


def _condition(one: Measures) -> str:
    return column_key(one.contents.condition)


def _named(one: Measures) -> str:
    """FSL, SPM, BIDS and NIDM say in a file's name which statistic it holds."""
    name = one.entry.path.name if one.entry.path else ""
    return next((kind for kind, named in STATISTIC_NAMES.items() if named.search(name)), "")
