"""Surface maps in each format, written with nibabel alone."""

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.cifti2 import BrainModelAxis, ParcelsAxis, ScalarAxis

from cogstruct.spaces.surface.templates import template
from toy_maps import AFFINE, BRAIN

N = 10242  # fsaverage5
ALONG, ACROSS, STEP = 24, 16, 3.0
_x, _y, _z = np.indices(BRAIN.shape)
NUCLEI = {
    "thalamus_left": (abs(_x - 9) < 2) & (abs(_y - 8) < 2) & (abs(_z - 6) < 2),
    "thalamus_right": (abs(_x - 6) < 2) & (abs(_y - 8) < 2) & (abs(_z - 6) < 2),
}


def sheet(along=ALONG, across=ACROSS, step=STEP):
    """Flat, of equilateral triangles."""
    i, j = np.indices((along, across)).reshape(2, -1)
    points = step * np.c_[np.zeros(len(i)), j + i % 2 / 2, i * np.sqrt(0.75)]
    a = np.flatnonzero((i < along - 1) & (j < across - 1))
    b, c, d, odd = a + 1, a + across, a + across + 1, (i[a] % 2 == 1)[:, None]
    first, second = (np.c_[a, d, c], np.c_[a, b, d]), (np.c_[a, b, c], np.c_[b, d, c])
    return points, np.vstack([np.where(odd, *both) for both in zip(first, second, strict=True)])


def sulcus(side):
    """The sheet, folded in two. Its banks are 2 mm apart."""
    points, triangles = sheet()
    depth = points[:, 2] - points[:, 2].mean()
    return np.c_[side * (20 + abs(depth)), points[:, 1], np.sign(depth)], triangles


def save_meshes(folder, make=sulcus):
    for letter, side in (("L", -1), ("R", 1)):
        points, triangles = make(side)
        arrays = [
            nib.gifti.GiftiDataArray(points.astype("f4"), "pointset"),
            nib.gifti.GiftiDataArray(triangles.astype("i4"), "triangle"),
        ]
        nib.GiftiImage(darrays=arrays).to_filename(folder / f"mid.{letter}.surf.gii")
    return str(folder / "mid.L.surf.gii")


def save_hemisphere(path, maps, structure=None, names=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    maps = np.atleast_2d(maps).astype("f4")
    if path.suffix != ".gii":
        nib.MGHImage(maps.reshape(-1, 1, 1), np.eye(4)).to_filename(path)
        return path
    arrays = [
        nib.gifti.GiftiDataArray(row, meta={"Name": names[i]} if names else None)
        for i, row in enumerate(maps)
    ]
    meta = nib.gifti.GiftiMetaData({"AnatomicalStructurePrimary": structure} if structure else {})
    nib.GiftiImage(meta=meta, darrays=arrays).to_filename(path)
    return path


def save_pair(stem, maps, names=None):
    """Gives the left file."""
    for side, values in zip(("Right", "Left"), np.hsplit(maps, 2)[::-1], strict=True):
        file = stem.with_name(f"{stem.name}_hemi-{side[0]}.func.gii")
        save_hemisphere(file, values, f"Cortex{side}", names)
    return file


def grayordinates(n=N, nuclei=NUCLEI):
    """Every vertex on the left, every vertex on the right, and the nuclei."""
    parts = [BrainModelAxis.from_mask(np.ones(n), f"cortex_{s}") for s in ("left", "right") if n]
    parts += [BrainModelAxis.from_mask(mask, name, AFFINE) for name, mask in nuclei.items()]
    return sum(parts[1:], parts[0])


def parcels(axis, numbers):
    named = [(f"area {k}", axis[numbers == k]) for k in np.unique(numbers)]
    return ParcelsAxis.from_brain_models(named)


def save_cifti(path, maps, axis, names=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    maps = np.atleast_2d(maps).astype("f4")
    nib.Cifti2Image(maps, (ScalarAxis(names or [""] * len(maps)), axis)).to_filename(path)
    return path


def walls(n=N):
    return np.concatenate([mesh.wall for mesh in template(n)])


def noise(seed, size=2 * N):
    return np.random.default_rng(seed).normal(size=size).astype("f4")


def listed(images, per_person=2):
    """A maps table, whose classes take turns."""
    rows = np.arange(len(images))
    labels = np.array([*"abc"])[rows % per_person]
    return pd.DataFrame({"image": map(str, images), "subject": rows // per_person, "label": labels})
