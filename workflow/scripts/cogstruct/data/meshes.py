"""The mesh of a surface study: a template by its count of vertices, or the user's own."""

import re
from collections.abc import Sequence
from pathlib import Path

import nibabel as nib
import numpy as np

from cogstruct.data.images.hemispheres import both_files, check_side
from cogstruct.data.images.names import mesh_files
from cogstruct.errors import InputError
from cogstruct.spaces.surface.layout import Layout
from cogstruct.spaces.surface.mesh import Mesh
from cogstruct.spaces.surface.sites import SIDES, Sites
from cogstruct.spaces.surface.templates import TEMPLATES, Meshes, in_mni, with_walls

TEMPLATE_NAME = re.compile(r"fsaverage[567]?|fs_?lr([ _-]?32k)?", re.IGNORECASE)


def sites_of(layout: Layout, mesh: Sequence[str] | None, first: str) -> Sites:
    """``first`` is a file that has this layout."""
    if mesh and not TEMPLATE_NAME.fullmatch(mesh[0]):
        meshes = read_meshes(mesh)
        if (sizes := tuple(len(each.points) for each in meshes)) != layout.sizes:
            raise InputError(
                f"{mesh[0]} has {sizes[0]:,} and {sizes[1]:,} vertices, but {first} is "
                f"{layout.kind}. Give the maps' own mesh."
            )
        return (
            Sites(layout, with_walls(meshes), True)
            if in_mni(meshes)
            else Sites(layout, meshes, False)
        )
    if layout.n_vertices and layout.mesh not in TEMPLATES.values():
        raise InputError(
            f"{first} is {layout.kind}, which is none of {', '.join(TEMPLATES.values())}. Give "
            "both hemispheres on one of those, or give their midthickness surface as mesh=FILE."
        )
    if mesh and not _plain(layout.mesh).startswith(_plain(mesh[0])):
        raise InputError(f"mesh is {mesh[0]}, but {first} is {layout.kind}. Leave mesh out.")
    return Sites(layout)


def read_meshes(mesh: Sequence[str]) -> Meshes:
    if len(files := mesh_files(mesh)) > 2:
        raise InputError("mesh has more than two files. Give the left hemisphere and the right.")
    if absent := [file for file in files if not file.is_file()]:
        raise InputError(f"mesh: {absent[0]} is missing. Give the files of both hemispheres.")
    left, right = map(_read, files if files[1:] else both_files(str(files[0])), SIDES)
    apart = right.points[:, 0].mean() - left.points[:, 0].mean()
    if apart < 0.3 * np.ptp(left.points[:, 0]):
        fault = "swapped" if -apart > 0.3 * np.ptp(left.points[:, 0]) else "on top of each other"
        raise InputError(
            f"mesh: the hemispheres of {files[0]} are {fault}. Give midthickness, white or pial "
            "surfaces, the left first."
        )
    return left, right


def _read(file: Path, side: str) -> Mesh:
    image = None
    try:
        if file.name.endswith((".gii", ".gii.gz")):
            image = nib.GiftiImage.from_filename(file)
            points, triangles = image.agg_data(("pointset", "triangle"))
        else:
            points, triangles = nib.freesurfer.read_geometry(file)
        points, triangles = np.asarray_chkfinite(points, np.float32), triangles.astype(np.int32)
        points[triangles].reshape(len(triangles), 3, 3)  # fails unless they are a mesh
    except Exception:  # each reader fails in its own way
        raise InputError(
            f"mesh: {file} holds no mesh. Give a .surf.gii file, or a FreeSurfer surface."
        ) from None
    check_side(image, file, side)
    return Mesh(points, triangles, np.zeros(len(points), bool), points)


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", name).casefold()
