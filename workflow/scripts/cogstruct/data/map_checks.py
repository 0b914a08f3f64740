"""Find the maps that are unlike the rest. What would make a result wrong is a problem; what is
only odd goes into the map's notes."""

from collections.abc import Iterator

import numpy as np

from cogstruct.data.measures import Measures

SCALE_REFUSED = 25
SCALE_NOTED = 5


def resolve_zeros(zeros: str, maps: list[Measures]) -> str:
    if zeros != "auto":
        return zeros
    return "value" if all(map(_is_fraction, maps)) else "missing"


def check_maps(maps: list[Measures], zeros: str, has_mask: bool) -> Iterator[str]:
    for one in maps:
        if one.n_infinite:
            one.notes.append(f"infinite voxels set to 0 ({one.n_infinite})")
        if not has_mask and not one.in_mni:
            yield _problem(one, "is not in MNI space. Normalize it, or give a mask in its space.")
        if zeros == "missing" and not one.n_nonzero:
            yield _problem(one, "is empty. Make it again, or remove the row.")
    if zeros == "missing":
        filled = [one for one in maps if one.n_nonzero]
        yield from _check_copies(filled)
        yield from _check_scales(filled)


def _problem(one: Measures, text: str) -> str:
    return f"{one.entry.place}: {one.entry.image} {text}"


def _is_fraction(one: Measures) -> bool:
    return one.low >= -1e-4 and one.high <= 1 + 1e-4  # Scaled integers overshoot a little.


def _check_copies(maps: list[Measures]) -> Iterator[str]:
    first: dict[str, Measures] = {}
    for one in maps:
        if (other := first.setdefault(one.content, one)) is not one:
            yield _problem(one, f"is the same map as {other.entry.image}. Remove one of them.")


def _check_scales(maps: list[Measures]) -> Iterator[str]:
    usual = np.median([one.scale for one in maps]) if maps else 1
    for one in maps:
        ratio = one.scale / usual
        if max(ratio, 1 / ratio) > SCALE_REFUSED:
            yield _problem(one, f"has {ratio:.3g} times the scale of the rest. Rescale it.")
