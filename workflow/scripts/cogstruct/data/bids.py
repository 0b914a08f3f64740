"""List the statistical maps of a BIDS derivatives folder: one statistic, space and level."""

import glob
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from cogstruct.data.listing import MISSING, SUBJECT_IN_PATH, Entry, Listing
from cogstruct.data.source import Source
from cogstruct.data.spreadsheet import Table, read_rows
from cogstruct.errors import InputError, some

STATISTICS = ("z", "t", "effect")  # In order of preference.
SCAN_ENTITIES = ("ses", "task", "acq", "dir", "run", "level")
UNKNOWN = (*MISSING, "na")


@dataclass(frozen=True)
class StatMap:
    name: str  # The path within the folder.
    entities: dict[str, str]

    def __getitem__(self, entity: str) -> str:
        return self.entities.get(entity, "")

    @property
    def scan(self) -> frozenset[tuple[str, str]]:
        return frozenset((key, self[key]) for key in SCAN_ENTITIES if self[key])

    @property
    def estimate(self) -> tuple[object, ...]:
        """Equal for the files that are versions of one estimate."""
        return self["sub"], self["contrast"], self.scan


def list_folder(folder: Path, source: Source) -> Listing:
    outcome = "target" if source.target else "label"
    listing = Listing(folder, outcome, source.target or source.label or "label")
    maps = _find(listing)
    entities = {key for one in maps for key in one.entities}
    from_names = outcome == "label" and listing.column in {"label", *entities}
    try:
        maps = _one_contrast(maps, source.contrast)
        maps = _one_space(maps, source.space, listing.notes)
        maps = _one_statistic(maps, source.stat, listing.notes)
        maps = _one_level(maps, listing.notes)
        _check_versions(maps)
    except InputError as error:
        listing.problems += [f"{folder}: {problem}" for problem in error.problems]
        return listing
    for row, one in enumerate(maps):
        entry = Entry(row, str(folder), one.name, f"sub-{one['sub']}", task=one["task"])
        entry.path = (folder / one.name).absolute()
        listing.entries.append(entry)
    if from_names:
        _add_labels_from_names(listing, maps)
    else:
        _add_participant_outcomes(listing, _participants(folder, listing.column))
        if len(contrasts := sorted({one["contrast"] for one in maps})) > 1:
            listing.notes.append(
                f"The contrasts {some(contrasts)} are pooled. To use one, give contrast=NAME."
            )
    return listing


def _find(listing: Listing) -> list[StatMap]:
    maps, n_group = [], 0
    # Unlike pathlib's, this glob follows linked folders and skips hidden files.
    found = glob.glob("**/*_statmap.nii*", root_dir=listing.origin, recursive=True)  # noqa: PTH207
    for name in map(Path, sorted(found)):
        if not name.name.endswith((".nii", ".nii.gz")):
            continue
        entities = _entities(name.name)
        if "contrast" not in entities:  # Such as a map of the model's residuals.
            continue
        if subjects := SUBJECT_IN_PATH.findall(name.as_posix()):
            maps.append(StatMap(name.as_posix(), {"sub": subjects[-1]} | entities))
        else:
            n_group += 1
    if not maps:
        raise InputError(
            f"{listing.origin}: no file here is named like sub-*_contrast-*_stat-*_statmap.nii.gz. "
            "Give a BIDS derivatives folder with single subjects' maps, or list the maps in a "
            "table (columns image, subject, label) and give that as maps=TABLE."
        )
    if any(one["taskcontrast"] for one in maps):  # HALFpipe's other maps are of no contrast.
        maps = [one for one in maps if one["taskcontrast"]]
    if n_group:
        listing.notes.append(f"Group-level files were left out ({n_group}).")
    return maps


def _entities(name: str) -> dict[str, str]:
    entities = dict(part.split("-", 1) for part in name.split("_") if "-" in part)
    # HALFpipe keeps `contrast` for a model of runs, whose intercept sums them up.
    if contrast := entities.get("taskcontrast"):
        over_runs = entities.get("contrast", "intercept")
        entities["contrast"] = contrast if over_runs == "intercept" else f"{contrast}+{over_runs}"
        if "model" not in entities:
            entities["level"] = "first"
    return entities


def _having(maps: list[StatMap], entity: str, value: str) -> list[StatMap]:
    if chosen := [one for one in maps if one[entity] == value]:
        return chosen
    found = some(sorted({one[entity] for one in maps}))
    raise InputError(f"no map has {entity}-{value}. Give one of {found} as {entity}=NAME.")


def _one_contrast(maps: list[StatMap], contrast: str | None) -> list[StatMap]:
    return _having(maps, "contrast", contrast) if contrast else maps


def _one_space(maps: list[StatMap], space: str | None, notes: list[str]) -> list[StatMap]:
    spaces = sorted({one["space"] for one in maps})
    if space is None:
        candidates = [name for name in spaces if name.startswith("MNI")] or spaces
        if len(candidates) > 1:
            raise InputError(f"the maps are in the spaces {some(spaces)}. Choose with space=NAME.")
        space = candidates[0]
    chosen = _having(maps, "space", space)
    if len(spaces) > 1:
        notes.append(f"Of the spaces {some(spaces)}, the maps in {space!r} were taken.")
    _note_lost_subjects(maps, chosen, f"space-{space}", notes)
    return chosen


def _one_statistic(maps: list[StatMap], stat: str | None, notes: list[str]) -> list[StatMap]:
    # The z of an F test has no sign, so it is another statistic under the same name.
    f_tests = {(one["task"], one["contrast"]) for one in maps if one["stat"] == "F"}
    if f_tests and stat != "F":
        maps = [one for one in maps if (one["task"], one["contrast"]) not in f_tests]
        notes.append(f"F contrasts were left out: {some(sorted({name for _, name in f_tests}))}.")
    if stat is None:
        held = {name: {one.estimate for one in maps if one["stat"] == name} for name in STATISTICS}
        wanted = set().union(*held.values())
        stat = next((name for name in STATISTICS if wanted and held[name] == wanted), None)
        if stat is None:
            counts = ", ".join(f"{len(held[name])} {name}" for name in STATISTICS)
            raise InputError(
                f"none of z, t and effect is there for every map (there are {counts}). Add the "
                "missing files, or take one statistic's maps alone with stat=NAME."
            )
    chosen = _having(maps, "stat", stat)
    notes.append(f"The maps with stat-{stat} were taken.")
    _note_lost_subjects(maps, chosen, f"stat-{stat}", notes)
    return chosen


def _note_lost_subjects(
    maps: list[StatMap], chosen: list[StatMap], kind: str, notes: list[str]
) -> None:
    if lost := sorted({one["sub"] for one in maps} - {one["sub"] for one in chosen}):
        notes.append(f"These subjects have no map with {kind} and were left out: {some(lost)}.")


def _one_level(maps: list[StatMap], notes: list[str]) -> list[StatMap]:
    """Where a map sums up a subject's runs or sessions, take it in their place."""
    scans = defaultdict(set)
    for one in maps:
        scans[one["sub"], one["contrast"]].add(one.scan)
    chosen, summed_up = [], set()
    for one in maps:
        if any(scan < one.scan for scan in scans[one["sub"], one["contrast"]]):
            summed_up.add((one["contrast"], *sorted(dict(one.scan))))
        else:
            chosen.append(one)
    if strays := [one for one in chosen if (one["contrast"], *sorted(dict(one.scan))) in summed_up]:
        raise InputError(
            *(
                f"{one.name} is of one run or session, where other subjects have a map that sums "
                "them up. Add that map, or give the folder of one level as maps=FOLDER."
                for one in strays
            )
        )
    if summed_up:
        notes.append(
            f"{len(maps) - len(chosen)} maps of single runs or sessions were left out in favour "
            "of the maps that sum them up."
        )
    return chosen


def _check_versions(maps: list[StatMap]) -> None:
    first: dict[object, StatMap] = {}
    if twins := [
        f"{one.name} and {other.name} are two versions of one map. Give the folder of one "
        "analysis as maps=FOLDER, or list the maps in a table."
        for one in maps
        if (other := first.setdefault(one.estimate, one)) is not one
    ]:
        raise InputError(*twins)


def _add_labels_from_names(listing: Listing, maps: list[StatMap]) -> None:
    keys = [listing.column]
    if listing.column == "label":  # Two tasks may each have a contrast of the same name.
        pairs = {(one["task"], one["contrast"]) for one in maps if one["task"]}
        keys = ["task", "contrast"] if len(pairs) > len({c for _, c in pairs}) else ["contrast"]
    for entry, one in zip(listing.entries, maps, strict=True):
        if absent := [key for key in keys if not one[key]]:
            listing.problems.append(
                entry.problem(f"has no {absent[0]}- in its name to label it by. Rename it.")
            )
        else:
            entry.outcome = "_".join(one[key] for key in keys)


def _participants(folder: Path, column: str) -> Table:
    """The nearest participants.tsv with this column: here, or in a BIDS data set around here."""
    inside = folder.resolve()
    roots = [
        parent
        for parent in inside.parents
        if (parent / "dataset_description.json").exists()
        or inside.is_relative_to(parent / "derivatives")
    ]
    paths = [path for root in [folder, *roots] if (path := root / "participants.tsv").is_file()]
    tables = [read_rows(path, ["participant_id"]) for path in paths]
    for table in tables:
        if table.find(column):
            return table
    if tables:
        raise InputError(
            f"{tables[0].path}: no column is named {column!r}. Predict one of "
            f"{some(tables[0].columns)}, or a part of the files' names, such as label=task."
        )
    raise InputError(f"{folder}: there is no participants.tsv to take {column!r} from. Add one.")


def _add_participant_outcomes(listing: Listing, table: Table) -> None:
    listing.table = table
    listing.column = table.find(listing.column) or listing.column
    rows: dict[str, int] = {}
    for row, name in enumerate(table.texts(table.find("participant_id") or table.columns[0])):
        if rows.setdefault("sub-" + name.removeprefix("sub-"), row) != row:
            listing.problems.append(f"{table.place(row)}: {name} has a row above. Keep one.")
    subjects = sorted({entry.subject for entry in listing.entries})
    for subject in subjects:
        if subject not in rows:
            listing.problems.append(f"{table.path}: {subject} has maps but no row. Add one.")
    subjects = [subject for subject in subjects if subject in rows]
    scanned = table.take([rows[subject] for subject in subjects])
    texts = dict(zip(subjects, scanned.texts(listing.column), strict=True))
    outcomes: dict[str, str | float] = dict(texts)
    if listing.outcome == "target":
        numbers = scanned.numbers([listing.column], listing.problems, UNKNOWN)[:, 0].tolist()
        outcomes = {s: n for s, n in zip(subjects, numbers, strict=True) if not math.isnan(n)}
    if unknown := [subject for subject, text in texts.items() if text.casefold() in UNKNOWN]:
        listing.notes.append(
            f"Subjects whose {listing.column} is missing were left out: {some(unknown)}."
        )
        listing.entries = [entry for entry in listing.entries if entry.subject not in unknown]
    for entry in listing.entries:
        entry.outcome = outcomes.get(entry.subject)
