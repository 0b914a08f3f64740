"""Which region of an atlas each column of a feature table measures.

A column's position never decides: tables get sorted, and a wrong match paints a plausible brain.
"""

import re
from collections import Counter

import numpy as np

from cogstruct.data.listing import Listing
from cogstruct.errors import InputError, some
from cogstruct.spaces.parcels import Parcels
from cogstruct.spaces.volume.peaks import Atlas

NUMBERED = re.compile(r"(\D*)([0-9]+)(?:\.0)?")


def parcels(names: list[str], listing: Listing, atlas: Atlas) -> Parcels:
    assert listing.table is not None
    regions = [int(number) for number in np.unique(atlas.regions.data.round()) if number]
    by_name = _by_name(names, regions, atlas)
    # Names that fit some columns, or hold numbers of their own, leave a column's number in doubt.
    in_doubt = by_name or _numbered_otherwise(atlas)
    found = by_name if in_doubt else _by_number(names, listing.table.columns, regions)
    if unmatched := [name for name in names if name not in found]:
        raise InputError(
            f"{listing.origin}: the columns {some(unmatched, 4)} cannot be matched to the atlas's "
            f"{len(regions)} regions. Name each as atlas_labels does, or by its region's number "
            f"(roi_{regions[0]} to roi_{regions[-1]}); leave other features out with columns=; or "
            "give no atlas."
        )
    listing.notes.append(
        f"The features are the atlas's parcels, by their {'names' if by_name else 'numbers'}: "
        f"{names[0]!r} is region {found[names[0]]}, and {names[-1]!r} is region {found[names[-1]]}."
    )
    return Parcels.of(names, [found[name] for name in names], atlas.regions)


def _letters(name: str) -> str:
    """R and MATLAB respell the punctuation in a column's name."""
    return re.sub(r"[\W_]", "", name).casefold()


def _numbered_otherwise(atlas: Atlas) -> bool:
    """Its names are one series, such as Area 17, whose numbers are not their regions'."""
    parts = {n: found for n, name in atlas.names.items() if (found := NUMBERED.fullmatch(name))}
    is_series = len(parts) > len(atlas.names) / 2 and len({part[1] for part in parts.values()}) == 1
    return is_series and any(int(part[2]) != number for number, part in parts.items())


def _by_name(names: list[str], regions: list[int], atlas: Atlas) -> dict[str, int]:
    """A name that two regions or two columns share, as hemispheres may, matches none."""
    keys = {number: _letters(atlas.names[number]) for number in regions if number in atlas.names}
    of_regions, of_columns = Counter(keys.values()), Counter(map(_letters, names))
    number_of = {key: n for n, key in keys.items() if of_regions[key] == of_columns[key] == 1}
    return {name: number_of[_letters(name)] for name in names if _letters(name) in number_of}


def _by_number(names: list[str], header: list[str], regions: list[int]) -> dict[str, int]:
    """Judged on the whole series in the header, of which ``names`` may be a part."""
    parts = {
        name: (found[1], int(found[2])) for name in header if (found := NUMBERED.fullmatch(name))
    }
    stems = Counter(parts[name][0] for name in names if name in parts).most_common(1)
    series = {name: number for name, (stem, number) in parts.items() if stem in dict(stems)}
    numbers = sorted(series.values())
    if not numbers or len(set(numbers)) < len(numbers):
        return {}
    # Without the last region, they could also be counted from 0, or be of a smaller atlas.
    nested = set(numbers) <= set(regions) or set(regions) <= set(numbers)
    if nested and numbers[0] > 0 and numbers[-1] == regions[-1]:
        return series
    if numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(regions))):
        return {name: regions[number - numbers[0]] for name, number in series.items()}
    return {}
