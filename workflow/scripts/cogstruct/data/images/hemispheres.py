"""A map in two files, one for each hemisphere: GIFTI, or FreeSurfer's MGH and NIfTI."""

import math
from pathlib import Path
from typing import Any, Self

import nibabel as nib
import numpy as np

from cogstruct.data.images.base import MapFile, load
from cogstruct.data.images.headers import INTENTS, Contents
from cogstruct.data.images.names import ANY_MARK, hemispheres
from cogstruct.errors import InputError
from cogstruct.spaces.surface.layout import Layout
from cogstruct.spaces.surface.sites import SIDES

POINTSET = nib.nifti1.intent_codes.code["pointset"]
LONGEST_AXIS = 1024  # of a volume


def is_hemisphere(image: Any) -> bool:
    """FreeSurfer lays vertices along one axis; or, where NIfTI has no room, folds them."""
    if isinstance(image, nib.GiftiImage):
        return True
    sides = sorted(getattr(image, "shape", ())[:3])
    if len(sides) < 3 or sides[0] != 1:
        return False
    return sides[2] > LONGEST_AXIS >= sides[1] or (
        isinstance(image, nib.MGHImage) and sides[1] == 1
    )


def both_files(path: str) -> tuple[Path, Path]:
    if not (pair := hemispheres(Path(path))):
        raise InputError(
            f"{path} holds one hemisphere, and its name does not say for sure which. Name the two "
            "files alike, with hemi-L and hemi-R."
        )
    for side, file in zip(SIDES, pair, strict=True):
        if not file.exists():
            raise InputError(f"{path} has no {side} hemisphere: {file} is missing. Put it there.")
    return pair


def check_side(image: Any, path: Path, side: str) -> None:
    parts = [image, *image.darrays] if isinstance(image, nib.GiftiImage) else []
    declared = {part.meta.get("AnatomicalStructurePrimary", "Invalid") for part in parts}
    if others := declared - {f"Cortex{side.title()}", "Cortex", "Invalid", ""}:
        raise InputError(
            f"{path} is named as the {side} hemisphere, but its header says {min(others)}. If the "
            "hemispheres are swapped, swap them back."
        )


class PairOfFiles(MapFile):
    """Between `with` blocks it holds no values, since the audit opens all files at once."""

    layout: Layout

    def __init__(self, image: Any, source: str, path: str) -> None:
        self.path, self._pair = path, both_files(source)
        images = [image if file == Path(source) else load(str(file)) for file in self._pair]
        for each, file, side in zip(images, self._pair, SIDES, strict=True):
            check_side(each, file, side)
        (n_left, self.n_volumes), (n_right, n_volumes) = map(_shape, images, self._pair)
        self.contents, sides = (
            _contents(image, n_volumes),
            [_contents(i, n_volumes) for i in images],
        )
        if n_volumes != self.n_volumes or _is_reordered(*sides):
            raise InputError(
                f"{self._pair[0]} and {self._pair[1]} hold other maps. Make them again."
            )
        form = "gifti" if isinstance(image, nib.GiftiImage) else "freesurfer"
        self.layout = Layout(form, (n_left, n_right))

    @property
    def files(self) -> list[Path]:
        return list(self._pair)

    def __enter__(self) -> Self:
        with self._reading(), np.errstate(over="ignore"):
            left, right = (_values(load(str(file)), self.n_volumes) for file in self._pair)
        if np.array_equal(left, right, equal_nan=True) and len(np.unique(left)) > 100:
            raise InputError(
                f"{self._pair[0]} and {self._pair[1]} hold the same values, so one hemisphere is "
                "missing. Export it again."
            )
        self._values = np.r_[left, right]
        return self

    def __exit__(self, *_: object) -> None:
        del self._values

    def read_raw(self, volume: int | None = None) -> np.ndarray:
        return self._values[:, self.pick(volume)]


class HeldSurface(MapFile):
    """nilearn's ``SurfaceImage``."""

    def __init__(self, image: Any, path: str) -> None:
        if absent := [side for side in SIDES if side not in image.data.parts]:
            raise InputError(f"{path} has no {absent[0]} hemisphere. Give an image with both.")
        self._parts = [image.data.parts[side] for side in SIDES]
        self.path, self.n_volumes = path, math.prod(self._parts[0].shape[1:])
        self.layout = Layout("gifti", tuple(map(len, self._parts)))
        self.contents = [Contents()] * self.n_volumes

    def read_raw(self, volume: int | None = None) -> np.ndarray:
        columns = [part.reshape(len(part), -1)[:, self.pick(volume)] for part in self._parts]
        return np.concatenate(columns).astype(np.float32)


def _shape(image: Any, path: Path) -> tuple[int, int]:
    """Vertices and maps."""
    if not is_hemisphere(image):
        raise InputError(f"{path} is a volume, where the other hemisphere is on a mesh.")
    if not isinstance(image, nib.GiftiImage):
        return math.prod(map(int, image.shape[:3])), math.prod(map(int, image.shape[3:]))
    if any(array.intent == POINTSET for array in image.darrays):
        raise InputError(f"{path} is a mesh, not a map. Give meshes as mesh=FILE.")
    shapes = [np.shape(array.data) for array in image.darrays]
    if len({shape[:1] for shape in shapes}) != 1 or not all(shapes):
        raise InputError(f"{path} has no values, or maps of several lengths. Make it again.")
    return shapes[0][0], sum(math.prod(shape[1:]) for shape in shapes)


def _values(image: Any, n_volumes: int) -> np.ndarray:
    """Vertices × maps."""
    if isinstance(image, nib.GiftiImage):
        return np.column_stack([array.data for array in image.darrays]).astype(np.float32)
    return np.asarray(image.dataobj, np.float32).reshape(-1, n_volumes, order="F")


def _contents(image: Any, n_volumes: int) -> list[Contents]:
    if len(arrays := getattr(image, "darrays", ())) != n_volumes:
        return [Contents()] * n_volumes
    return [
        Contents(INTENTS.get(array.intent, ""), None, array.meta.get("Name", "").strip(), True)
        for array in arrays
    ]


def _is_reordered(left: list[Contents], right: list[Contents]) -> bool:
    """Their names may differ, as where they hold the hemisphere's."""
    typed = [[each.label for each in side] for side in (left, right)]
    bare = [[ANY_MARK.sub("", name) for name in side] for side in typed]
    return any(
        own != other and own in names[1]
        for names in (typed, bare)
        for own, other in zip(*names, strict=True)
    )
