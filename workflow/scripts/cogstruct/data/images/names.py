"""From an image's name, as people type it, to its files and its volume."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

SPM_FRAME = re.compile(r"(.*\.(?:nii|img|nii\.gz)),(\d+)")  # counts from 1
AFNI_SELECTOR = re.compile(r"""(.+?)['"]?\[([^][]+)\]['"]?""")  # counts from 0, or is a label
AFNI_DATASET = re.compile(r"(.*\+(?:orig|acpc|tlrc))(?:\.|\.HEAD|\.BRIK|\.BRIK\.gz)?")

# Marks of a hemisphere in a file's name that mean nothing else, the surest first.
SURE_MARKS = [
    re.compile(mark + r"(?=[^/]*$)", re.IGNORECASE)
    for mark in (
        r"(?<=hemi-)(?:[lr]h?|left|right)(?![^\W_])",
        r"(?<=[./])[lr](?=\.)",
        r"(?<=/)[lr]h(?=\.)",
    )
]
# A contrast too may be called "left", or "lh" for the left hand.
ANY_MARK = re.compile(r"(?<![^\W_])(?:[lr]h?|left|right)(?![^\W_])", re.IGNORECASE)
OTHER_SIDE = {"l": "r", "lh": "rh", "left": "right", "r": "l", "rh": "lh", "right": "left"}


def locate(folder: Path, typed: str) -> tuple[Path, int | str | None]:
    """The file, and the number (from 0) or label of the volume, if the name picks one."""
    volume: int | str | None = None
    if not os.path.exists(_spelt(folder, typed)):  # noqa: PTH110 (pathlib's may raise)
        if frame := SPM_FRAME.fullmatch(typed):
            typed, volume = frame[1], int(frame[2]) - 1
        elif brick := AFNI_SELECTOR.fullmatch(typed):
            typed, volume = brick[1], int(brick[2]) if brick[2].isdecimal() else brick[2]
    if dataset := AFNI_DATASET.fullmatch(typed):
        typed = f"{dataset[1]}.HEAD"
    return _spelt(folder, typed), volume


def hemispheres(path: Path) -> tuple[Path, Path] | None:
    """The left and the right file, if the name or the two folders above it leave no doubt."""
    parts = path.parts[bool(path.anchor) :]
    root, tail = Path(path.anchor, *parts[:-3]), "/" + "/".join(parts[-3:])
    sure = next(filter(None, (list(mark.finditer(tail)) for mark in SURE_MARKS)), [])
    if not (marks := sure[-1:] or list(ANY_MARK.finditer(tail))):
        return None
    *others, twin = (tail[: m.start()] + _swapped(m) + tail[m.end() :] for m in marks)

    def exists(tail: str) -> bool:
        return os.path.exists(root / tail[1:])  # noqa: PTH110

    if any(map(exists, others)):
        return None
    folders, _, name = twin.rpartition("/")
    with_folders = f"{ANY_MARK.sub(_swapped, folders)}/{name}"  # as in lh/lh.sig.mgh
    found = root / (with_folders if not exists(twin) and exists(with_folders) else twin)[1:]
    return (path, found) if marks[-1][0][0] in "lL" else (found, path)


def _swapped(side: re.Match[str]) -> str:
    own, other = side[0], OTHER_SIDE[side[0].lower()]
    return other.upper() if own.isupper() else other.title() if own.istitle() else other


def mesh_files(mesh: Sequence[str] | None) -> list[Path]:
    """Left and right, from both or from either one."""
    files = [Path(os.path.expanduser(name)) for name in mesh or ()]  # noqa: PTH111
    return list(hemispheres(files[0]) or files) if len(files) == 1 else files


def image_files(path: Path, with_hemispheres: bool = True) -> list[Path]:
    """An image with the files that belong to it: .img, .hdr and perhaps .mat; or HEAD and BRIK.

    Only a header tells a hemisphere from a volume, so any file named as its twin is taken too.
    """
    if path.suffix == ".HEAD":
        return [path, *filter(Path.exists, map(path.with_suffix, (".BRIK", ".BRIK.gz")))]
    pair = re.fullmatch(r"(.*)\.(?:img|hdr)(\.gz)?", path.name)
    if not pair:
        twins = with_hemispheres and hemispheres(path)
        return [path, *(file for file in twins or () if file != path and os.path.exists(file))]  # noqa: PTH110
    files = [path.with_name(f"{pair[1]}.{kind}{pair[2] or ''}") for kind in ("img", "hdr")]
    orientation = path.with_name(f"{pair[1]}.mat")
    return [*files, orientation] if orientation.exists() else files


def _spelt(folder: Path, typed: str) -> Path:
    """The file meant, though Windows types backslashes and macOS stores accents apart."""
    slashed = os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111 (likewise)
    for spelling in (typed, slashed, unicodedata.normalize("NFD", slashed)):
        if os.path.exists(folder / spelling):  # noqa: PTH110
            return folder / spelling
    return folder / slashed


def atlas_files(atlas: str | None, atlas_labels: str | None) -> list[Path]:
    """The image, and its names where there are any. BIDS keeps those in a .tsv beside it."""
    if not atlas:
        return []
    beside = Path(atlas.removesuffix(".gz")).with_suffix(".tsv")
    names = [Path(atlas_labels)] if atlas_labels else [beside] if beside.exists() else []
    return [Path(atlas), *names]
