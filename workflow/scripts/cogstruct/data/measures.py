"""Reduce each image to the few numbers that the audit compares, one image at a time."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine

from cogstruct.data.images import ImageFile
from cogstruct.data.listing import Entry, image_files
from cogstruct.data.volume import Volume
from cogstruct.errors import InputError

MNI_BOX = np.array([[-80, -115, -75], [80, 80, 90]])
PROBES_PER_AXIS = 24


@dataclass
class Measures:
    entry: Entry
    shape: tuple[int, ...]
    affine: np.ndarray
    dof: float | None
    sha256: str  # Of the file.
    content: str  # Of the values, however they are stored.
    n_nonzero: int
    n_infinite: int
    low: float
    high: float
    scale: float  # The median size of the nonzero values.
    smallest: float  # The least size of the nonzero values.
    in_mni: bool
    probes: np.ndarray  # Packed bits: which of the study's probe points hold data.
    notes: list[str] = field(default_factory=list)

    @property
    def millilitres(self) -> float:
        return self.n_nonzero * abs(float(np.linalg.det(self.affine))) / 1000


def measure_maps(entries: list[Entry], problems: list[str]) -> list[Measures]:
    """Measure every map that can be read; the others are added to `problems`."""
    by_file: dict[Path, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.path:
            by_file[entry.path].append(entry)
    boxes = {}
    for path, listed in by_file.items():
        try:
            file = ImageFile(path)
            boxes[path] = _field_of_view(file.shape, file.affine)
        except InputError as error:
            problems.append(f"{listed[0].place}: {error}")
    if not boxes:
        return []
    points = _probe_points(np.median(list(boxes.values()), axis=0))
    measured = []
    for path in boxes:
        file = ImageFile(path)
        sha256 = _checksum(path)
        for entry in sorted(by_file[path], key=lambda entry: entry.volume or 0):
            try:
                measured.append(_measure(entry, file, sha256, points))
            except InputError as error:
                problems.append(f"{entry.place}: {error}")
    return measured


def _measure(entry: Entry, file: ImageFile, sha256: str, points: np.ndarray) -> Measures:
    stored = file.read_stored(entry.volume)
    volume = file.standardize(stored, entry.dof)
    sizes = np.abs(volume.data[volume.data != 0])
    return Measures(
        entry=entry,
        shape=file.shape,
        affine=file.affine,
        dof=file.header_dof if entry.dof is None else entry.dof,
        sha256=sha256,
        content=hashlib.sha256(volume.data.tobytes()).hexdigest(),
        n_nonzero=sizes.size,
        n_infinite=int(np.isinf(stored).sum()),
        low=float(volume.data.min()),
        high=float(volume.data.max()),
        scale=float(np.median(sizes)) if sizes.size else 0.0,
        smallest=float(sizes.min()) if sizes.size else 0.0,
        in_mni=_could_be_mni(volume),
        probes=np.packbits(has_data_at(volume, points)),
    )


def has_data_at(volume: Volume, points: np.ndarray) -> np.ndarray:
    """Whether the voxel nearest to each point (in mm) is nonzero."""
    voxels = np.rint(apply_affine(np.linalg.inv(volume.affine), points)).astype(int)
    inside = ((voxels >= 0) & (voxels < volume.data.shape)).all(axis=1)
    inside[inside] = volume.data[tuple(voxels[inside].T)] != 0
    return inside


def data_points(volume: Volume, at_most: int = 5000) -> np.ndarray:
    """The places, in mm, of an even sample of the nonzero voxels."""
    nonzero = np.flatnonzero(volume.data)
    sample = nonzero[:: nonzero.size // at_most + 1]
    return apply_affine(volume.affine, np.transpose(np.unravel_index(sample, volume.data.shape)))


def _could_be_mni(volume: Volume) -> bool:
    """Most of the data lie in the brain's box; or, in a wide unmasked image, all around it."""
    points = data_points(volume)
    if not len(points):
        return True
    inside = ((points >= MNI_BOX[0]) & (points <= MNI_BOX[1])).all(axis=1)
    off_centre = np.linalg.norm(points.mean(axis=0) - MNI_BOX.mean(axis=0))
    return bool(inside.mean() >= 0.5 or (inside.mean() >= 0.2 and off_centre < 30))


def _field_of_view(shape: tuple[int, ...], affine: np.ndarray) -> np.ndarray:
    corners = apply_affine(affine, np.indices((2, 2, 2)).reshape(3, -1).T * shape - 0.5)
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _probe_points(box: np.ndarray) -> np.ndarray:
    """A lattice in world space, on which maps of any grid can be compared."""
    steps = np.indices((PROBES_PER_AXIS,) * 3).reshape(3, -1).T
    # The odd offset keeps points off the borders of voxels, where rounding would pick the side.
    return box[0] + (steps + 0.4871) / PROBES_PER_AXIS * (box[1] - box[0])


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    for part in filter(Path.is_file, image_files(path)):
        with part.open("rb") as file:
            while chunk := file.read(2**20):
                digest.update(chunk)
    return digest.hexdigest()
