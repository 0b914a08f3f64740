"""Designs too small for a test, in words for `cogstruct check` and for the report."""

from collections.abc import Iterator

from cogstruct.errors import plural
from cogstruct.models.folds import MIN_UNITS
from cogstruct.stats.effects import BETWEEN, effects, is_case_study
from cogstruct.stats.permutation import ALPHA, least_p_value
from cogstruct.stats.voxel_test import is_testable
from cogstruct.validation.design import Design


def limits_of(design: Design) -> Iterator[str]:
    found, runs = effects(design), plural(design.roles.get("split", ""))
    people = "families" if design.group_key == "family" else "people"
    among = runs if design.has_few_people else people
    for effect in found:
        where = f" {effect.name} {among}" * (len(found) > 1)
        is_of_runs = design.has_few_people or (effect.name != BETWEEN and is_case_study(design))
        units = runs if is_of_runs else people
        if (least := min(len(found) * least_p_value(effect), 1)) > ALPHA:
            yield (
                f"This design cannot reach p ≤ .05{where}: its maps can be shuffled in so few ways "
                f"that even a perfect decoder would get p = {least:.2g}. Add {units}."
            )
        if not is_testable(effect):
            yield (
                f"No region can be called significant{where}: that takes {MIN_UNITS} {units} or "
                f"more{', and an outcome that the confounds leave free' * effect.is_conditional}."
            )
        elif is_case_study(design) and effect.name != BETWEEN:
            yield "Significant regions hold for the people in this study, and not for others."
