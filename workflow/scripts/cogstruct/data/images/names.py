"""From an image's name, as people type it, to its files and its volume."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

SPM_FRAME = re.compile(r"(.*\.(?:nii|img|nii\.gz)),(\d+)")  # counts from 1
AFNI_SELECTOR = re.compile(r"""(.+?)['"]?\[([^][]+)\]['"]?""")  # counts from 0, or is a label
AFNI_DATASET = re.compile(r"(.*\+(?:orig|acpc|tlrc))(?:\.|\.HEAD|\.BRIK|\.BRIK\.gz)?")

# The surest first: a contrast too may be called "left", or "lh" for the left hand.
SIDE_MARKS = [
    re.compile(mark, re.IGNORECASE)
    for mark in (
        r"(?<=hemi-)(?:[lr]h?|left|right)(?![^\W_])",
        r"(?<![^./])[lr](?=\.)",
        r"(?<=/)[lr]h(?=\.)",
        r"(?<![^\W_])[lr]h(?![^\W_])",
        r"(?<![^\W_])(?:left|right)(?![^\W_])",
        r"(?<![^\W_])[lr](?![^\W_])",
    )
]
SIDE_FOLDER = re.compile(r"(?<![^\W_])(?:[lr]h?|left|right)(?=/|$)", re.IGNORECASE)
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
    """The left and the right file, if the name or the folders just above it mark a side."""
    parts = path.parts[bool(path.anchor) :]
    root, tail = Path(path.anchor, *parts[:-3]), "/" + "/".join(parts[-3:])
    mark = next((mark for mark in SIDE_MARKS if mark.search(tail)), None)
    if not mark:
        return None
    *_, last = mark.finditer(tail)
    once = tail[: last.start()] + _swapped(last) + tail[last.end() :]
    # As in lh/lh.sig.mgh, or left/sub-01_hemi-L.func.gii.
    folders, _, name = once.rpartition("/")
    everywhere = (SIDE_FOLDER.sub(_swapped, folders), name)
    twins = [root / once[1:], root / "/".join(everywhere)[1:]]
    twin = next((twin for twin in twins if os.path.exists(twin)), twins[0])  # noqa: PTH110
    return (path, twin) if last[0][0] in "lL" else (twin, path)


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
