"""However surface maps are stored, they are read as the same values in the same places."""

import os
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.surface import InMemoryMesh, SurfaceImage
from numpy.testing import assert_allclose, assert_array_equal

from cogstruct import load_maps
from cogstruct.data.given import as_table
from cogstruct.data.source import Source
from cogstruct.data.survey import survey
from cogstruct.spaces.patches import Patches
from cogstruct.spaces.surface.sites import Sites
from cogstruct.spaces.surface.templates import template
from toy_maps import AFFINE, BRAIN, read_volume, refusal, save, toy_map
from toy_surface_studies import VALUES, both_rows, pairs
from toy_surfaces import (
    ACROSS,
    ALONG,
    N,
    grayordinates,
    listed,
    noise,
    parcels,
    save_cifti,
    save_hemisphere,
    save_meshes,
    save_pair,
    walls,
)

SAMPLES = Path(os.environ.get("COGSTRUCT_TEST_DATA", "absent"), "surface")


real = pytest.mark.skipif(not SAMPLES.exists(), reason="needs COGSTRUCT_TEST_DATA")


def named_pairs(left, right):
    def write(folder):
        for i, row in enumerate(VALUES):
            for name, side in zip((left, right), np.split(row, 2), strict=True):
                save_hemisphere(folder / name.format(i), side)
        return listed([folder / right.format(i) for i in range(6)])

    return write


def one_cifti(folder, names="uvwxyz", by=range(6)):
    file = save_cifti(folder / "all.dscalar.nii", VALUES, grayordinates(N, {}), list(names))
    return listed([file] * 6).assign(volume=by)


def shuffled_cifti_without_wall(folder):
    """The right hemisphere comes first."""
    order = np.r_[N : 2 * N, N - 1 : -1 : -1]
    order = order[~walls()[order]]
    axis = grayordinates(N, {})[order]
    file = save_cifti(folder / "all.dscalar.nii", VALUES[:, order], axis)
    return listed([f"{file}[{i}]" for i in range(6)])


def folded_nifti(folder):
    """As FreeSurfer fits more vertices into NIfTI than an axis can count."""
    for i, row in enumerate(VALUES):
        for hemi, side in zip(("lh", "rh"), np.split(row, 2), strict=True):
            save(folder / f"faces.{hemi}/m{i}.nii.gz", side.reshape(-1, 1, 6, order="F"))
    return listed([folder / f"faces.lh/m{i}.nii.gz" for i in range(6)])


def in_memory(folder):
    mesh = {
        side: InMemoryMesh(mesh.points, mesh.triangles)
        for side, mesh in zip(("left", "right"), template(N), strict=True)
    }
    images = [SurfaceImage(mesh, {"left": row[:N], "right": row[N:]}) for row in VALUES]
    return listed(images).assign(image=images)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return load_maps(pairs(tmp_path_factory.mktemp("clean")), 20)


def test_a_column_is_the_mean_of_its_patch_by_area(clean):
    areas = np.concatenate([mesh.areas for mesh in template(N)])
    numbers = np.r_[*clean.paint(np.arange(1, clean.values.shape[1] + 1)).data.parts.values()]
    assert_array_equal(numbers == 0, walls())
    for column in (0, 100, 300):
        own = numbers == column + 1
        expected = np.average(VALUES[:, own], axis=1, weights=areas[own])
        assert_allclose(clean.values[:, column], expected, rtol=1e-5)


@pytest.mark.parametrize(
    "write",
    [
        named_pairs("lh.m{}.mgh", "rh.m{}.mgh"),
        named_pairs("lh/lh.m{}.mgz", "rh/rh.m{}.mgz"),
        named_pairs("motor_lh{}.L.func.gii", "motor_lh{}.R.func.gii"),
        named_pairs("left_hand{}_left.gii", "left_hand{}_right.gii"),
        both_rows(pairs),
        both_rows(named_pairs("m{}.lh.mgh", "m{}.rh.mgh")),
        lambda folder: pairs(folder, np.where(walls(), np.nan, VALUES)),
        lambda folder: pairs(folder, np.where(walls(), 1e3 * noise(9), VALUES)),
        lambda folder: listed([save_pair(folder / "m", VALUES)] * 6).assign(volume=range(6)),
        one_cifti,
        lambda folder: one_cifti(folder, by=[*"uvwxyz"]),
        shuffled_cifti_without_wall,
        folded_nifti,
        in_memory,
    ],
)
def test_however_the_maps_are_stored_and_listed_they_give_the_same_rows(write, clean, tmp_path):
    table = write(tmp_path)
    assert_array_equal(load_maps(table, 20).values, clean.values)
    assert_array_equal(load_maps(table, like=clean).values, clean.values)


def test_only_hemispheres_are_joined(clean, tmp_path):
    save_pair(tmp_path / "m", VALUES[0])
    for i, hand in enumerate(["left", "right"]):
        save_cifti(tmp_path / f"tap_{hand}.dscalar.nii", VALUES[1 + i], grayordinates(N, {}))
    assert_array_equal(load_maps(sorted(tmp_path.iterdir()), like=clean).values, clean.values[:3])


def test_a_cifti_mask_takes_only_its_own_structures(tmp_path):
    axis = grayordinates()
    file = save_cifti(tmp_path / "a.dscalar.nii", noise(0, (4, len(axis))), axis)
    for part in (slice(N), slice(2 * N, None)):
        mask = save_cifti(tmp_path / "mask.dscalar.nii", np.ones(len(axis[part])), axis[part])
        maps = load_maps(file, 20, mask)
        taken = maps.paint(np.ones(maps.values.shape[1])).get_fdata()[0]
        assert taken.sum() == taken[part].sum() > 0.9 * len(axis[part])


def test_a_parcel_of_both_sides_is_put_on_neither(tmp_path):
    axis = grayordinates(N, {})
    areas = parcels(axis, np.r_[np.arange(N) % 2, np.arange(N) % 2 * 2])
    space = load_maps(save_cifti(tmp_path / "a.pscalar.nii", noise(0, (4, 3)), areas)).space
    both, left = space.peaks(np.array([2.0, -1, 0]), 0.5, None)
    assert (both["structure"], both["vertex"], both["x"]) == ("both_sides", None, 0)
    assert (left["structure"], left["region"]) == ("cortex_left", "area 1")


def test_volumes_called_left_and_right_stay_two_maps(tmp_path):
    names = [f"m{i}_{side}.nii" for i in range(3) for side in ("left", "right")]
    table = listed([save(tmp_path / name, toy_map(i)) for i, name in enumerate(names)])
    assert len(load_maps(table.assign(label=table["subject"]), 20).values) == 6


def test_a_run_watches_both_hemispheres(tmp_path):
    found = survey(Source(as_table(pairs(tmp_path))))
    assert set(map(str, tmp_path.glob("*"))) < set(found.files)


@pytest.mark.parametrize("space", [None, "fsaverage5"])
def test_a_bids_folder_gives_its_volumes_unless_a_surface_is_asked_for(space, clean, tmp_path):
    for i, row in enumerate(VALUES):
        name = f"sub-{i // 2}_{{}}_contrast-{'ab'[i % 2]}_stat-z_statmap"
        save(tmp_path / f"{name.format('space-MNI152')}.nii.gz", toy_map(i))
        for hemi, side in zip("LR", np.split(row, 2), strict=True):
            save_hemisphere(tmp_path / f"{name.format(f'hemi-{hemi}_space-fsaverage5')}.gii", side)
    maps = load_maps(tmp_path, 20, space=space)
    assert list(maps.table["label"]) == [*"ababab"]
    assert np.array_equal(maps.values, clean.values) == bool(space)
    if space:
        next(tmp_path.glob("sub-1_hemi-R*")).unlink()
        assert "has no right hemisphere" in refusal(load_maps, tmp_path, space=space)[0]


def test_parcels_are_the_columns_and_two_parcellations_do_not_mix(tmp_path):
    axis = grayordinates(n := ALONG * ACROSS)
    numbers, mesh = np.arange(len(axis)) // 48, save_meshes(tmp_path)
    values, areas = noise(0, (6, numbers.max() + 1)), parcels(axis, numbers)
    file = save_cifti(tmp_path / "a.pscalar.nii", values, areas)
    maps = load_maps(file, mesh=mesh)
    assert_allclose(maps.values, values, rtol=1e-6)
    assert maps.paint(values).header.get_axis(1) == areas
    assert_array_equal(maps.paint(values).get_fdata(), values)
    dense = save_cifti(tmp_path / "a.dscalar.nii", values[:, numbers], axis)
    assert_allclose(load_maps(dense, like=maps).values, values, rtol=1e-6)
    other = save_cifti(tmp_path / "b.pscalar.nii", values, parcels(axis, np.roll(numbers, n // 9)))
    assert "do not have those parcels" in refusal(load_maps, other, like=maps)[0]


@pytest.mark.parametrize("kind", ["pair", "volume"])
def test_nothing_outside_a_mask_reaches_a_column(kind, tmp_path):
    front = np.vstack([mesh.points for mesh in template(N)])[:, 1] > -6
    mask = save_pair(tmp_path / "mask", front)
    if kind == "volume":
        mask = save(tmp_path / "mask.nii", (np.indices(BRAIN.shape)[1] >= 10).astype("u1"), AFFINE)
    changed = np.where(front, VALUES, 2 * VALUES[::-1])
    first, second = (load_maps(pairs(tmp_path, v), 20, mask).values for v in (VALUES, changed))
    assert_array_equal(first, second)
    assert 100 < first.shape[1] < 200


def test_a_given_mesh_in_mni_space_gets_a_medial_wall(clean, tmp_path):
    def make(side):
        return (mesh := template(N)[side > 0]).points, mesh.triangles

    maps = load_maps(pairs(tmp_path, noise(0, VALUES.shape)), 20, mesh=save_meshes(tmp_path, make))
    assert maps.space.in_mni
    assert np.mean((maps.space.columns < 0) == walls()) > 0.97


@real
def test_real_gifti_and_cifti_files_of_one_map_agree():
    gifti, cifti = (load_maps(sorted(SAMPLES.glob(f"sub*{end}"))) for end in (".gii", ".nii"))
    assert gifti.values.shape[0] == 4
    assert_array_equal(gifti.values, cifti.values)


@real
def test_the_standard_grayordinates_are_all_used_and_written_back():
    sites = Sites(read_volume(SAMPLES / "ones.dscalar.nii").layout)
    space, ones = (
        Patches.of(sites, sites.usable, 20, "missing"),
        nib.load(SAMPLES / "ones.dscalar.nii"),
    )
    painted = space.paint(np.arange(1, space.n_columns + 1)[None])
    axis = ones.header.get_axis(1)
    assert painted.header.get_axis(1) == axis
    structures = pd.Series(axis.name).groupby(painted.get_fdata()[0]).nunique()
    assert structures.index.min() == 1
    assert structures.max() == 1
