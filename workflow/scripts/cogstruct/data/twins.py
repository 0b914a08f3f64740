"""A listing that names both hemispheres of a map has one entry for the two."""

from collections import defaultdict

from cogstruct.data.images.names import hemispheres
from cogstruct.data.listing import Entry, Listing
from cogstruct.errors import InputError


def join_hemispheres(listing: Listing) -> None:
    """The first of two rows stays."""
    twins: dict[object, list[Entry]] = defaultdict(list)
    for entry in listing.entries:
        if entry.path and entry.held is None and (pair := hemispheres(entry.path)):
            twins[pair, entry.volume, entry.brick].append(entry)
    pairs = [two for two in twins.values() if len(two) == 2 and two[0].path != two[1].path]
    alike = []
    for first, second in pairs:
        if _facts(first) == _facts(second):
            alike += [second] if _is_surface(str(second.path)) else []
        elif str(first.path).endswith(".gii"):
            listing.problems.append(
                second.problem(
                    f"is the other hemisphere of {first.image} ({first.place}), but their rows "
                    "differ. Make them agree, or list one of the two."
                )
            )
    if not alike:
        return
    gone = {entry.row for entry in alike}
    rows = [entry.row for entry in listing.entries if entry.row not in gone]
    listing.entries = [listing.entries[i] for i in rows]
    listing.kept = [listing.kept[i] for i in rows]
    listing.table = listing.table and listing.table.take(rows)
    listing.others = {name: [cells[i] for i in rows] for name, cells in listing.others.items()}
    for row, entry in enumerate(listing.entries):
        entry.row = row


def _facts(entry: Entry) -> tuple[object, ...]:
    subject = entry.subject != entry.image and entry.subject  # with subject=none, each has its own
    return subject, entry.outcome, entry.task, entry.dof, entry.confounds, entry.factors


def _is_surface(path: str) -> bool:
    """Volumes too may be called left and right. Only their header tells."""
    if path.endswith((".gii", "scalar.nii", "series.nii")):
        return path.endswith(".gii")
    from cogstruct.data.images.base import load  # a Snakefile is read without nibabel
    from cogstruct.data.images.hemispheres import is_hemisphere

    try:
        return is_hemisphere(load(path))
    except InputError:  # the audit will say so
        return False
