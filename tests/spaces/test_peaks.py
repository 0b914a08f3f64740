import numpy as np
import pytest

from cogstruct.data.atlas import atlas_for, read_atlas
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.peaks import clusters
from toy_maps import AFFINE, SHAPE, refusal, save

ALONE = {"subpeaks": []}


def test_peaks_are_in_millimetres_and_named_on_the_right_side(tmp_path):
    data = np.zeros(SHAPE)
    data[3, 8, 9:11], data[11, 8, 10] = (2, 3), -4
    # Stored the other way round than the map, so that a mirror would swap the names.
    affine = np.array([[4.0, 0, 0, -90], [0, 4, 0, -126], [0, 0, 4, -72], [0, 0, 0, 1]])
    regions = 1 + (np.indices((46, 55, 46))[0] > 22)
    (tmp_path / "atlas.tsv").write_text("index\tname\n1\tleft\n2\tright\n")
    atlas = read_atlas(str(save(tmp_path / "atlas.nii.gz", regions.astype("i2"), affine)), None)
    assert list(clusters(Volume(data, AFFINE), 1, atlas)) == [
        {"x": -48, "y": -24, "z": 54, "peak": -4, "volume_mm3": 12**3, "region": "left"} | ALONE,
        {"x": 48, "y": -24, "z": 54, "peak": 3, "volume_mm3": 2 * 12**3, "region": "right"} | ALONE,
    ]


def test_a_large_cluster_lists_its_other_summits_and_a_plateau_its_middle():
    data, affine = np.zeros((40, 9, 9)), np.diag([4.0, 4, 4, 1])
    data[2:38, 2:7, 2:7] = 1
    data[[5, 7, 20, 33], 4, 4] = 3, 4, 5, 2  # the first is too near the second
    [cluster] = clusters(Volume(data, affine), 0.5)
    listed = [(peak["x"], peak["peak"]) for peak in [cluster, *cluster["subpeaks"]]]
    assert listed[:3] == [(80, 5), (28, 4), (132, 2)]
    [flat] = clusters(Volume(np.pad(np.ones((5, 5, 5)), 2), affine), 0.5)
    assert [flat[axis] for axis in "xyz"] == [16, 16, 16]


@pytest.mark.parametrize(
    ("place", "region"),
    [
        ((-42, -6, 52), "Precentral_L"),
        ((40, -52, -20), "Fusiform_R"),
        ((26, 1, -18), "Amygdala_R"),
        ((-12, -18, 8), "Thalamus_L"),
        ((-15, -27, -41), "near Cerebelum_10_L"),
        ((0, -22, -30), ""),
    ],
)
def test_regions_have_names_by_default_in_mni_space_alone(place, region):
    assert atlas_for(True, None, None).name_at(np.array(place), 1) == region
    assert atlas_for(False, None, None) is None


def test_a_probabilistic_atlas_is_refused(tmp_path):
    atlas = save(tmp_path / "atlas.nii", np.full(SHAPE, 0.5, np.float32))
    assert "whole region numbers" in refusal(read_atlas, str(atlas), None)[0]
