import numpy as np

from cogstruct.data.atlas import read_atlas
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.peaks import clusters
from toy_maps import AFFINE, SHAPE, refusal, save


def test_peaks_are_in_millimetres_and_named_on_the_right_side(tmp_path):
    data = np.zeros(SHAPE)
    data[3, 8, 9:11], data[11, 8, 10] = (2, 3), -4
    # Stored the other way round than the map, so that a mirror would swap the names.
    affine = np.array([[4.0, 0, 0, -90], [0, 4, 0, -126], [0, 0, 4, -72], [0, 0, 0, 1]])
    regions = 1 + (np.indices((46, 55, 46))[0] > 22)
    (tmp_path / "atlas.tsv").write_text("index\tname\n1\tleft\n2\tright\n")
    atlas = read_atlas(str(save(tmp_path / "atlas.nii.gz", regions.astype("i2"), affine)), None)
    assert list(clusters(Volume(data, AFFINE), 1, atlas)) == [
        {"x": -48, "y": -24, "z": 54, "peak": -4, "volume_mm3": 12**3, "region": "left"},
        {"x": 48, "y": -24, "z": 54, "peak": 3, "volume_mm3": 2 * 12**3, "region": "right"},
    ]


def test_a_probabilistic_atlas_is_refused(tmp_path):
    atlas = save(tmp_path / "atlas.nii", np.full(SHAPE, 0.5, np.float32))
    assert "whole region numbers" in refusal(read_atlas, str(atlas), None)[0]
