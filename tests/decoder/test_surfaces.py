import nibabel as nib
import numpy as np
import pytest
from nilearn.datasets import load_fsaverage, load_sample_motor_activation_image
from nilearn.surface import SurfaceImage
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import dijkstra

from cogstruct import BSLRegressor, Decoder, load_maps, name_maps
from cogstruct.spaces.surface.layout import Layout
from cogstruct.spaces.surface.sites import Sites
from saved_studies import signed_map
from toy_maps import BRAIN, refusal, save
from toy_surfaces import N, grayordinates, listed, noise, save_cifti, save_pair


@pytest.mark.parametrize("model", ["concept", "bsl", "medlda"])
def test_a_cifti_file_of_voxels_gives_what_nifti_gives(model, tmp_path):
    axis, values = grayordinates(0, {"other": BRAIN}), np.array([*map(signed_map, range(27))])
    cifti = save_cifti(tmp_path / "a.dscalar.nii", values[:, *axis.voxel.T], axis)
    nifti = save(tmp_path / "a.nii", np.moveaxis(values, 0, -1))
    table = listed(range(27), 3)
    keys = {"voxel_sizes": [12, 20], "n_topics": 3, "restarts": 1, "c_grid": 1}
    first, second = (
        Decoder(model, **keys).fit(file, table["label"], table["subject"])
        for file in (cifti, nifti)
    )
    assert_array_equal(first.predict_proba(cifti), second.predict_proba(nifti))
    assert_array_equal(first.predict_proba(nifti), second.predict_proba(cifti))
    for kind, image in first.maps_.items():
        assert image.header.get_axis(1) == axis
        other = second.maps_[kind]
        points = nib.affines.apply_affine(np.linalg.solve(other.affine, axis.affine), axis.voxel)
        voxels = points.round().astype(int).clip(0, np.array(other.shape[:3]) - 1)
        inside = (voxels == points.round()).all(axis=1)
        assert_array_equal(image.get_fdata()[:, inside], other.get_fdata()[*voxels[inside].T].T)


@pytest.mark.parametrize("place", [(-38, -20, 50), (55, -25, 0), (-45, -18, 12)])
def test_a_blob_on_one_bank_of_a_sulcus_is_found_there(place, tmp_path):
    """Near the central, the superior temporal and the lateral sulcus."""
    sites = Sites(Layout("gifti", (N, N)))
    near = np.argsort(np.linalg.norm(sites.points - place, axis=1))[:60]
    along = dijkstra(sites.edges, indices=near)
    straight = np.linalg.norm(sites.points[near, None] - sites.points, axis=2)
    facing = (straight < 8) & (along > 25)
    along, facing = along[best := facing.sum(axis=1).argmax()], facing[best]
    assert facing.sum() >= 3
    target = noise(1000, 60)
    images = [
        save_pair(tmp_path / f"m{i}", noise(i) + value * np.exp(-((along / 5) ** 2) / 2))
        for i, value in enumerate(target)
    ]
    maps = load_maps(images, 7.2)
    model = BSLRegressor(maps.mask).fit(maps.values, target, np.arange(60))
    [cluster] = [cluster for cluster in model.clusters_ if cluster["supported"]]
    assert along[maps.space.centres[cluster["centre"]]] < 8
    weights = np.r_[*maps.paint(model.coef_).data.parts.values()]
    assert along[weights.argmax()] < 12
    assert np.abs(weights[facing]).max() < 0.1 * weights.max()


def test_a_decoder_takes_surfaces_and_returns_them(tmp_path):
    images = [save_pair(tmp_path / f"m{i}", noise(i) + noise(100 + i % 2)) for i in range(20)]
    table = listed(images)
    decoder = Decoder(voxel_size=20).fit(images[:16], table["label"][:16], table["subject"][:16])
    assert decoder.score(images[16:], table["label"][16:]) == 1
    assert decoder.maps_["topics"].shape == (2 * N, len(decoder.topic_names_))
    assert len(decoder.decode(sorted(tmp_path.glob("m19_*")))) == 1
    holed = save_pair(
        tmp_path / "new", noise(17) * (Sites(Layout("gifti", (N, N))).points[:, 2] > 0)
    )
    assert "little coverage" in decoder.decode(holed)["flags"].item()
    other = save_pair(tmp_path / "other", noise(0, 2 * 40962))
    assert "is a map on fsaverage6, among maps on fsaverage5" in refusal(decoder.decode, other)[0]


def test_a_surface_map_is_named_as_the_volume_that_it_came_from():
    volume = load_sample_motor_activation_image()
    surface = SurfaceImage.from_volume(load_fsaverage()["pial"], volume)
    scores = name_maps([volume, surface])
    assert scores.T.corr().iloc[0, 1] > 0.9
    assert scores.iloc[1].idxmax() in scores.iloc[0].nlargest(3)
