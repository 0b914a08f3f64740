import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from cogstruct.audit.inspection import audit
from cogstruct.data.given import as_table
from cogstruct.data.source import Source
from cogstruct.spaces.parcels import Parcels
from cogstruct.spaces.volume.image import Volume
from toy_maps import refusal, save

# Stored the other way round than maps are, so that a mirror would show. Slab i is at 12 i − 12 mm.
AFFINE = nib.affines.from_matvec(4 * np.eye(3), [-16, -4, -4])
SLABS = np.indices((12, 3, 3))[0] // 3


def space_of(folder, header, numbers=(1, 2, 3, 4), names=None, affine=AFFINE, **keys):
    atlas = save(folder / "atlas.nii", np.array(numbers, "i2")[SLABS], affine)
    if names:
        pd.DataFrame({"index": numbers, "name": names}).to_csv(folder / "atlas.tsv", sep="\t")
    values = np.random.default_rng(0).normal(size=(20, len(header)))
    table = pd.DataFrame(values, columns=header).assign(subject=range(20), label=[*"ab"] * 10)
    keys = {"columns": ["all"]} | keys
    return audit(Source(features=as_table(table), atlas=str(atlas), **keys)).maps.space


def slabs(space):
    """The slab in which each column is painted."""
    image = space.paint(np.eye(space.n_columns))
    voxels = [np.argwhere(volume) for volume in np.moveaxis(image.get_fdata(), 3, 0)]
    return [(nib.affines.apply_affine(image.affine, v)[:, 0].mean() + 12) / 12 for v in voxels]


@pytest.mark.parametrize(
    ("columns", "keys", "expected"),
    [
        (["p03", "p01", "p04", "p02"], {}, [2, 0, 3, 1]),
        (["roi0", "roi1", "roi3", "roi2"], {}, [0, 1, 3, 2]),
        (["roi1", "roi2", "roi4"], {}, [0, 1, 3]),
        (["roi0", "roi1", "roi2", "roi3"], {"columns": ["roi1", "roi2"]}, [1, 2]),
        (["10", "20", "2001", "7"], {"numbers": (2001, 7, 20, 10)}, [3, 2, 0, 1]),
        (["roi1", "roi2", "roi3", "roi4"], {"numbers": (2001, 7, 20, 10)}, [1, 3, 2, 0]),
        (["vis 1", "Vis_2", "Mot_1"], {"names": ["Mot_1", "Mot_2", "Vis_2", "Vis_1"]}, [3, 2, 0]),
        (["r.1", "r.2", "r.3", "r.4"], {"names": ["r4", "r3", "r2", "r1"]}, [3, 2, 1, 0]),
    ],
)
def test_each_column_is_painted_in_its_own_region(tmp_path, columns, keys, expected):
    assert slabs(space_of(tmp_path, columns, **keys)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (["ic1", "ic2", "ic3"], None),
        (["roi0", "roi1", "roi2", "roi3", "roi4"], None),
        (["Mot_1", "Mot_2", "Vis_1", "Vis_2"], None),
        (["roi1", "roi2", "roi3", "roi4", "amygdala"], None),
        (["BA1", "BA2", "BA3", "BA4"], ["Area 4", "Area 3", "Area 2", "Area 1"]),
        (["insula", "cuneus"], ["insula", "cuneus", "insula", "cuneus"]),
    ],
)
def test_columns_that_could_be_other_regions_are_refused(tmp_path, columns, names):
    assert "cannot be matched" in refusal(space_of, tmp_path, columns, names=names)[0]


def test_a_peak_is_the_centre_of_its_parcel_also_when_others_are_dropped(tmp_path):
    space = space_of(tmp_path, ["p1", "p2", "p3", "p4"]).select(np.array([1, 0, 1, 1], bool))
    alone = {"subpeaks": []}
    assert space.peaks(np.array([-3.0, 1.5, 2]), 1, None) == [
        {"x": -12, "y": 0, "z": 0, "peak": -3, "volume_mm3": 12**3, "region": "p1"} | alone,
        {"x": 24, "y": 0, "z": 0, "peak": 2, "volume_mm3": 2 * 12**3, "region": "p4"} | alone,
    ]


def test_a_fine_atlas_is_painted_at_2_mm(tmp_path):
    image = space_of(tmp_path, [*"1234"], affine=np.eye(4)).paint(np.array([[5.0, 6, 7, 8]]))
    assert image.header.get_zooms() == (2, 2, 2)
    assert np.unique(image.get_fdata()).tolist() == [5, 6, 7, 8]


def test_a_parcel_thinner_than_that_is_still_painted():
    regions = np.ones((8, 4, 4))
    regions[3] = 2
    space = Parcels.of(["thick", "thin"], [1, 2], Volume(regions, np.diag([-1, 1, 1, 1])))
    assert np.unique(space.paint(np.array([[5.0, 6]])).get_fdata()).tolist() == [5, 6]


def test_a_parcel_in_pieces_is_listed_once():
    regions = np.array([1, 1, 1, 0, 2, 0, 1], float)[:, None, None]
    space = Parcels.of(["split", "whole"], [1, 2], Volume(regions, np.diag([-2, 2, 2, 1])))
    peaks = space.peaks(np.array([3.0, 2]), 1, None)
    assert [(peak["region"], peak["volume_mm3"]) for peak in peaks] == [("split", 32), ("whole", 8)]
