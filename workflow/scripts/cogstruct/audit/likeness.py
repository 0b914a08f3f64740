"""Maps that were made from other maps of the study. Each would leak its sources into a fold."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import scipy

from cogstruct.data.listing import Entry
from cogstruct.models.scaling import standardised

SUMMARY = re.compile(
    r"(sub-)?(grand|group)?[ _-]?(totals?|sum|mean|average|avg|median|group):?", re.I
)
MIN_VALUES = 10
NEIGHBOURS = 100


def check_means(entries: list[Entry], values: np.ndarray) -> Iterator[str]:
    """A group's map is far nearer to the mean of the others than any person's is."""
    classes = defaultdict(list)
    for row, entry in enumerate(entries):
        classes[entry.outcome].append(row)
    found = {row for row, entry in enumerate(entries) if SUMMARY.fullmatch(entry.subject)}
    for rows in (list(range(len(entries))), *classes.values()):
        if len(rows) > 3 and values.shape[1] >= MIN_VALUES:
            part = values[rows].astype(float)
            gaps = 1 - np.vecdot(standardised(part), standardised(part.sum(axis=0) - part))
            # Among few values, a person may come near the mean by chance.
            limit = 0.03 if np.count_nonzero(part.any(axis=0)) >= 100 else 1e-4
            found.update(np.compress(gaps < min(limit, 0.05 * np.median(gaps)), rows))
    for row in sorted(found):
        yield entries[row].problem(
            "is a summary of other maps, by its subject or its values. Leave it out: each map "
            "must be one person's."
        )


def near_copies(values: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of rows that are equal but for rounding, scale or offset; the later row first."""
    unit = standardised(values)
    # Copies lie side by side along any direction, which keeps the work linear.
    order = np.argsort(unit @ np.random.default_rng(0).normal(size=unit.shape[1]))
    gaps, partners = np.full(len(unit), np.inf), np.zeros(len(unit), int)
    for start in range(0, len(unit), NEIGHBOURS):
        rows = order[start : start + NEIGHBOURS]
        near = order[max(start - NEIGHBOURS, 0) : start + 2 * NEIGHBOURS]
        distances = np.where(rows[:, None] == near, np.inf, 1 - unit[rows] @ unit[near].T)
        gaps[rows], partners[rows] = distances.min(axis=1), near[distances.argmin(axis=1)]
    for row in np.flatnonzero(gaps < min(1e-3, 0.01 * np.quantile(gaps, 0.75, method="lower"))):
        if partners[row] < row and np.count_nonzero(values[row]) >= 100:
            yield int(row), int(partners[row])


def rounded_copies(new: np.ndarray, known: np.ndarray) -> Iterator[tuple[int, int]]:
    """Of features: each new row that is a known one to within a fiftieth of every column's SD."""
    if known.shape[1] >= MIN_VALUES / 2:
        scale = known.std(axis=0)
        gaps, nearest = scipy.spatial.KDTree(known / scale).query(
            new / scale, p=np.inf, distance_upper_bound=0.02
        )
        yield from ((int(row), int(nearest[row])) for row in np.flatnonzero(np.isfinite(gaps)))
