"""Where a study's vertices and voxels lie, which are neighbours, and which maps belong there."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from nibabel.affines import apply_affine, from_matvec
from scipy import sparse

from cogstruct.archive import record
from cogstruct.errors import Misfit
from cogstruct.spaces.graph import linked
from cogstruct.spaces.surface.layout import Grayordinates, Layout
from cogstruct.spaces.surface.templates import TEMPLATES, Meshes, template
from cogstruct.spaces.volume.image import Volume

THICKNESS = 2.5  # mm, for the volume of cortex that a vertex stands for
RIBBON, VOXEL = 4.0, 3.0  # mm: how far a site reaches when it is drawn into voxels, and their size
# Meshes with as many vertices as one of fsaverage's.
LOOKALIKE = re.compile(r"(?<![a-z])(fs_?LR|onavg|civet)(?![a-z])", re.IGNORECASE)
SIDES = ("left", "right")
Map = Volume | Grayordinates


class OnSites(NamedTuple):
    """A map on a study's sites. It answers the audit as a ``Volume`` does, by index for place."""

    data: np.ndarray
    affine: np.ndarray  # of a typical site's slab of cortex

    def at(self, sites: np.ndarray) -> np.ndarray:
        return self.data[sites]

    def data_points(self) -> np.ndarray:
        """None, since a map on a mesh cannot be displaced."""
        return np.empty((0, 3))


def kind_of(found: Map) -> str:
    return "a volume" if isinstance(found, Volume) else found.layout.kind


def as_volume(found: Map) -> Volume:
    """For a study or a model of volumes."""
    if not isinstance(found, Volume):
        raise Misfit(f"is {kind_of(found)}, among volumes. Give maps of one kind.")
    return found


@record("sites")
class Sites:
    layout: Layout
    own_meshes: Meshes | None = None  # in place of a template
    in_mni: bool = True

    @property
    def meshes(self) -> Meshes:
        return self.own_meshes or (template(self.layout.sizes[0]) if self.layout.n_vertices else ())

    @cached_property
    def points(self) -> np.ndarray:
        return np.vstack([*(mesh.points for mesh in self.meshes), self.layout.voxel_points])

    @cached_property
    def axes(self) -> np.ndarray:
        return np.repeat([2, 3], [self.layout.n_vertices, len(self.layout.voxels)])

    @cached_property
    def extents(self) -> np.ndarray:
        """mm² of a vertex, and mm³ of a voxel."""
        n_voxels = len(self.layout.voxels)
        voxel = abs(np.linalg.det(self.layout.axis.affine)) if n_voxels else 0.0
        areas = (mesh.areas.clip(1e-6) for mesh in self.meshes)
        return np.concatenate([*areas, np.full(n_voxels, voxel)])

    @cached_property
    def usable(self) -> np.ndarray:
        """In the file, and not on the medial wall."""
        walls = [*(mesh.wall for mesh in self.meshes), np.zeros(len(self.layout.voxels), bool)]
        return (self.layout.elements >= 0) & ~np.concatenate(walls)

    @cached_property
    def edges(self) -> sparse.csr_array:
        """Their lengths. None leaves a hemisphere or a structure, or touches the medial wall."""
        starts = (0, self.layout.sizes[0])
        on_cortex = (start + mesh.pairs for start, mesh in zip(starts, self.meshes, strict=False))
        pairs = np.hstack([*on_cortex, self.layout.n_vertices + self._touching_voxels()])
        pairs = pairs[:, self.usable[pairs].all(axis=0)]
        lengths = np.linalg.norm(self.points[pairs[0]] - self.points[pairs[1]], axis=1)
        return linked(pairs, lengths.clip(1e-3), len(self.points))

    def take(self, found: Grayordinates) -> np.ndarray:
        """Its values at these sites. It may be stored in another format or order."""
        own, other = self.layout, found.layout
        if other.sizes != own.sizes:
            raise Misfit(f"is {other.kind}, among maps on {own.mesh}. Resample it to their mesh.")
        values = found.data
        if other.mapping != own.mapping:
            voxels = np.zeros(len(own.voxels), np.float32)
            if len(other.voxels):
                voxels = other.subcortex(values).at(own.voxel_points)
            values = np.r_[values[: own.n_vertices], voxels]
        return np.where(self.usable, values, np.float32(0))

    def conform(self, found: Map) -> OnSites:
        if isinstance(found, Volume):
            raise Misfit(f"is a volume, among maps on {self.layout.mesh}. Give maps of one kind.")
        values = self.take(found)
        if found.layout.parcels and not self._has_parcels_of(found.layout):
            raise Misfit(
                f"is {found.layout.kind}, and the other maps do not have those parcels. Give all "
                "on one parcellation, or on none."
            )
        other = "fsaverage" not in found.name and LOOKALIKE.search(found.name)
        if other and not self.own_meshes and self.layout.mesh.startswith("fsaverage"):
            raise Misfit(
                f"has as many vertices as {self.layout.mesh}, but its name says {other[1]}. "
                "Give its midthickness surface as mesh=FILE."
            )
        if self.meshes and not found.layout.parcels:
            self._check_sides(np.split(found.data, np.cumsum(self.layout.sizes))[:2])
            self._check_order(values)
        return OnSites(values, self._slab)

    def held(self, values: np.ndarray) -> np.ndarray:
        """Where a map has data. A lone zero amid data is a value that was rounded."""
        return (values != 0) | (self._neighbours @ (values != 0).astype(np.float32) > 0.8)

    def in_voxels(self, values: np.ndarray) -> Volume:
        """Each voxel near a site takes the value of the nearest."""
        nearest, affine = self._nearest
        return Volume(np.append(values, 0).astype(np.float32)[nearest], affine)

    def _has_parcels_of(self, other: Layout) -> bool:
        if other.mapping == self.layout.mapping:
            return True
        numbers = self.take(Grayordinates(other.elements + 1.0, other)).astype(int)
        theirs, own = np.array(["", *other.parcels])[numbers], np.array([*self.layout.parcels, ""])
        return (
            bool(self.layout.parcels) and (theirs == own[self.layout.elements])[self.usable].all()
        )

    def _check_sides(self, sides: list[np.ndarray]) -> None:
        walls = [mesh.wall for mesh in self.meshes]
        for own, other in ((0, 1), (1, 0)):
            empty = sides[own] == 0
            if empty.all() and np.mean(sides[other] != 0) > 0.8:
                raise Misfit(f"has no data in its {SIDES[own]} hemisphere. Make it again.")
            if self.own_meshes is None:
                theirs, ours = (
                    empty[walls[a] & ~walls[b]] for a, b in ((other, own), (own, other))
                )
                if theirs.mean() > 0.9 and ours.mean() < 0.1:
                    raise Misfit(
                        f"has its hemispheres swapped: the {SIDES[own]} one has the medial wall of "
                        f"the {SIDES[other]}. Swap them back."
                    )

    def _check_order(self, values: np.ndarray) -> None:
        """Several meshes have 10,242 or 163,842 vertices. On the wrong one, a map is scrambled."""

        def roughness(pairs: np.ndarray) -> float:
            ends = values[pairs]
            steps = np.abs(ends[0] - ends[1])[ends.all(axis=0)]
            return float(steps.mean()) if len(steps) > 500 else np.nan

        pairs = self.meshes[0].pairs[:, ::5]
        if roughness(pairs) > 3 * roughness(pairs[:1] + np.array([[0], [1]])):
            mesh = "the given mesh" if self.own_meshes else TEMPLATES[self.layout.sizes[0]]
            raise Misfit(
                f"has as many vertices as {mesh}, but in another order. Give its own mesh as "
                "mesh=FILE."
            )

    def _touching_voxels(self) -> np.ndarray:
        """By a face, an edge or a corner. A structure of both sides is cut at the midline."""
        names, points = self.layout.structures[self.layout.n_vertices :], self.layout.voxel_points
        has_side = np.strings.endswith(names, "left") | np.strings.endswith(names, "right")
        parts = 2 * np.unique_inverse(names).inverse_indices + (~has_side & (points[:, 0] > 0))
        places = np.c_[self.layout.voxels, 2 * parts]
        return scipy.spatial.KDTree(places).query_pairs(1, p=np.inf, output_type="ndarray").T

    @cached_property
    def _slab(self) -> np.ndarray:
        volumes = self.extents * np.where(self.axes == 2, THICKNESS, 1)
        side = np.sqrt(volumes[self.usable].mean() / THICKNESS)
        return np.diag([side, side, THICKNESS, 1])

    @cached_property
    def _neighbours(self) -> sparse.csr_array:
        """Gives the mean over each site's neighbours."""
        joined = (self.edges > 0).astype(np.float32)
        return sparse.csr_array(joined / joined.sum(axis=1).clip(1)[:, None])

    @cached_property
    def _nearest(self) -> tuple[np.ndarray, np.ndarray]:
        sites = np.flatnonzero(self.usable)
        points = self.points[sites] * [-1, 1, 1]  # LAS
        low = np.floor((points.min(axis=0) - RIBBON) / VOXEL)
        shape = (np.ceil((points.max(axis=0) + RIBBON) / VOXEL) - low + 1).astype(int)
        affine = from_matvec(np.diag([-VOXEL, VOXEL, VOXEL]), low * [-VOXEL, VOXEL, VOXEL])
        centres = apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
        found = scipy.spatial.KDTree(self.points[sites]).query(
            centres, distance_upper_bound=RIBBON
        )[1]
        return np.append(sites, -1)[found], affine
