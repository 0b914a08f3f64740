"""Find the maps that are not what they should be.

What would make a result wrong is yielded as a problem. What is only odd goes into a map's notes.
"""

import math
import re
from collections.abc import Iterator

import numpy as np

from cogstruct.data.coverage import check_coverage
from cogstruct.data.listing import Entry, some
from cogstruct.data.measures import Measures

SCALE_REFUSED = 25
SCALE_NOTED = 5
LARGEST_LESION = 600  # ml; equal maps that are larger than this are copies.
NATIVE_SPACE = re.compile(r"_space-(T1w|T2w|anat|func|boldref|orig|native|individual|scanner)_")
STATISTIC_NAMES = {
    "z": re.compile(r"zstat\d|_stat-z_"),
    "t": re.compile(r"(^|_)tstat\d|spmT_\d|_stat-t_"),
    "effect": re.compile(r"(^|_)(cope|pe)\d+\.|(con|beta)_\d{4}|_stat-effect_"),
    "variance": re.compile(r"varcope\d|_stat-variance_"),
    "F": re.compile(r"fstat\d|spmF_\d|_stat-F_"),
    "p": re.compile(r"_stat-p_"),
}


def resolve_zeros(zeros: str, maps: list[Measures], problems: list[str]) -> str:
    """What `auto` means here. One stray map must not turn a lesion study's zeros into gaps."""
    if zeros != "auto":
        return zeros
    strays = [one for one in maps if not one.is_fraction]
    n_lesions = sum(one.is_fraction and 0 < one.millilitres < LARGEST_LESION for one in maps)
    if strays and n_lesions <= len(maps) / 2:
        return "missing"
    problems += [
        one.entry.problem(
            f"runs from {one.low:.3g} to {one.high:.3g}, while most maps lie in [0, 1] as lesion "
            "maps do. Rescale it, or say what zero means with zeros=value or zeros=missing."
        )
        for one in strays
    ]
    return "value"


def check_maps(maps: list[Measures], zeros: str, has_mask: bool) -> Iterator[str]:
    for one in maps:
        yield from _check_values(one, zeros)
        if not has_mask:
            yield from _check_space(one, zeros)
    yield from _check_copies(maps, zeros)
    yield from _check_statistics(maps)
    if filled := [one for one in maps if one.n_nonzero]:
        usual = float(np.median([one.scale for one in filled]))
        for one in filled:
            # A faint or small lesion is no fault; one saved as 0 and 255 among fractions is.
            if zeros == "missing" or (one.scale > usual and not one.is_fraction):
                yield from check_scale(one.entry, one.scale / usual)
        if zeros == "missing":
            yield from check_coverage(filled)


def check_scale(entry: Entry, ratio: float) -> Iterator[str]:
    if max(ratio, 1 / ratio) > SCALE_REFUSED:
        yield entry.problem(
            f"has {ratio:.3g} times the scale of the other maps. Bring it to their statistic and "
            "units, or leave it out."
        )
    elif max(ratio, 1 / ratio) > SCALE_NOTED:
        entry.notes.append(f"unusual scale ({ratio:.2g} times that of the rest)")


def _check_values(one: Measures, zeros: str) -> Iterator[str]:
    entry = one.entry
    if one.n_infinite:
        entry.notes.append(f"infinite voxels set to 0 ({one.n_infinite})")
    if _is_converted(one):
        entry.notes.append(f"t converted to z ({one.dof:g} degrees of freedom)")
    if zeros == "value":
        if not one.n_nonzero:
            entry.notes.append("empty")
    elif not one.n_nonzero:
        yield entry.problem("is empty: all zero or NaN. Make it again, or leave it out.")
    elif one.n_nonzero > 1 and one.smallest == one.high and one.low >= 0:
        yield entry.problem(
            "holds one value only, as a mask does. List the map in its place; or, for lesion "
            "maps, give zeros=value."
        )


def _is_converted(one: Measures) -> bool:
    return one.dof is not None and math.isfinite(one.dof)


def _check_space(one: Measures, zeros: str) -> Iterator[str]:
    axes = one.affine[:3, :3]
    tilted = (np.abs(np.diag(axes)) / np.linalg.norm(axes, axis=0)).min() < math.cos(0.01)
    if not one.could_be_mni:
        reason = "most of it lies outside the MNI brain"
    elif named := NATIVE_SPACE.search(one.entry.image):
        reason = f"its name says space-{named[1]}"
    elif tilted and one.in_scanner_space:
        reason = "its header holds tilted scanner coordinates"
    else:
        brain_sized = zeros == "missing" and 900 < one.millilitres < 2200
        if tilted or (brain_sized and one.beyond_brain > 0.1):
            sign = "its grid is tilted" if tilted else "it reaches far beyond the brain"
            one.entry.notes.append(f"perhaps in native space ({sign})")
        return
    yield one.entry.problem(
        f"is not in MNI space: {reason}. Normalize it; or, if all maps share another space, give "
        "a mask in that space as mask=FILE."
    )


def _check_copies(maps: list[Measures], zeros: str) -> Iterator[str]:
    listed: dict[object, Entry] = {}
    seen: dict[str, Entry] = {}
    for one in maps:
        entry = one.entry
        file = entry.path and entry.path.resolve()
        if (other := listed.setdefault((file, entry.volume or 0), entry)) is not entry:
            yield entry.problem(f"is listed twice (also {other.place}). Remove one of the two.")
        elif one.n_nonzero and (other := seen.setdefault(one.content, entry)) is not entry:
            if zeros == "value" and one.low >= 0 and one.millilitres < LARGEST_LESION:
                entry.notes.append(f"same values as another map ({other.image})")
            else:
                yield entry.problem(
                    f"has the same values as {other.image} ({other.place}). Remove one of the "
                    "two, or export the right map."
                )


def _check_statistics(maps: list[Measures]) -> Iterator[str]:
    """FSL, SPM and BIDS say in a file's name which statistic it holds."""
    kinds: dict[str, list[Entry]] = {}
    for one in maps:
        name = one.entry.path.name if one.entry.path else ""
        kind = next((kind for kind, named in STATISTIC_NAMES.items() if named.search(name)), None)
        if kind not in ("t", None) and _is_converted(one):
            yield one.entry.problem(
                f"is named as a map of {kind}, but has degrees of freedom as a t map does (from "
                "the table or an SPM header). If it is no t map, set its dof to inf."
            )
        elif kind:
            kinds.setdefault("z" if _is_converted(one) else kind, []).append(one.entry)
    usual = max(sorted(kinds), key=lambda kind: len(kinds[kind]), default="")
    for kind, entries in kinds.items():
        if kind != usual:
            remedy = "Use one statistic"
            if {kind, usual} == {"t", "z"}:
                remedy = "Give the t maps' degrees of freedom in a dof column"
            for entry in entries:
                yield entry.problem(
                    f"is named as a map of {kind}, among maps of {usual} such as "
                    f"{some([kinds[usual][0].image])}. {remedy}."
                )
