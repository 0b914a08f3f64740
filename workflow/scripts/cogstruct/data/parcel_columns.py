"""Which region of an atlas each column of a feature table measures.

A column's position never decides: tables get sorted, and a wrong match paints a plausible brain.
"""

import re
from collections import Counter

import numpy as np

from cogstruct.data.listing import Listing
from cogstruct.data.spreadsheet import column_key
from cogstruct.errors import InputError, some
from cogstruct.spaces.parcels import Parcels
from cogstruct.spaces.volume.peaks import Atlas

NUMBERED = re.compile(r"(\D*)([0-9]+)(?:\.0)?")


def parcels(names: list[str], listing: Listing, atlas: Atlas) -> Parcels:
    assert listing.table is not None
    regions = [int(number) for number in np.unique(atlas.regions.data.round()) if number]
    by_name = _by_name(names, regions, atlas)
    by_number = _by_number(names, listing.table.columns, regions)
    # A table of names that fits some columns says that their numbers mean something else.
    found = by_name or by_number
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


def _by_name(names: list[str], regions: list[int], atlas: Atlas) -> dict[str, int]:
    """A name that two regions or two columns share, as hemispheres may, matches none."""
    keys = {number: column_key(atlas.names[number]) for number in regions if number in atlas.names}
    of_regions, of_columns = Counter(keys.values()), Counter(map(column_key, names))
    number_of = {key: n for n, key in keys.items() if of_regions[key] == of_columns[key] == 1}
    return {name: number_of[column_key(name)] for name in names if column_key(name) in number_of}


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
