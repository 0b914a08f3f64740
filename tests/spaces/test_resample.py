import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial.transform import Rotation

from cogstruct.spaces.volume.grid import Grid, common_grid, usable_sizes
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.resample import resample
from toy_maps import read_volume

MNI = Grid((91, 109, 91), from_matvec(np.diag([-2.0, 2, 2]), [90, -126, -72]))


@pytest.mark.parametrize("tilt", [0, 1e-5], ids=["matrices", "nilearn"])
def test_fallback_matches_flirt(real_data, tilt):
    folder = real_data / "flirt"
    cases = pd.read_csv(folder / "cases.tsv", sep="\t")
    assert len(cases) == 10
    for case in cases.itertuples():
        reference, expected = nib.load(folder / case.reference), nib.load(folder / case.output)
        affine = reference.affine.copy()
        affine[0, 1] -= tilt  # enough to take the path for oblique grids
        values = resample(read_volume(folder / case.input), Grid(reference.shape, affine))
        expected = expected.get_fdata()
        assert np.abs(values - expected).max() < 1e-3 * expected.std(), case.output


def test_an_oblique_ramp_lands_at_its_world_coordinates():
    turn = Rotation.from_euler("xz", [12, 20], degrees=True).as_matrix()
    affine = from_matvec(2 * turn, -2 * turn @ np.full(3, 20))
    slope = np.array([1.0, -2.0, 0.5])
    ramp = apply_affine(affine, np.moveaxis(np.indices((41, 41, 41)), 0, -1)) @ slope
    grid = Grid((5, 5, 5), from_matvec(np.diag([-6.0, 6, 6]), [12, -12, -12]))
    expected = apply_affine(grid.affine, np.moveaxis(np.indices(grid.shape), 0, -1)) @ slope
    assert resample(Volume(ramp.astype("f4"), affine), grid) == pytest.approx(expected, abs=1e-3)


def test_the_papers_second_scale_gives_its_image_size():
    assert MNI.at(10.59).shape == (17, 20, 17)
    assert MNI.at(2).shape == MNI.shape


def test_the_common_grid_keeps_the_usual_lattice_and_holds_every_map():
    wider = Grid((64, 73, 61), from_matvec(np.diag([-3.0, 3, 3]), [96, -126, -72]))
    grid = common_grid([wider, MNI, MNI])
    assert grid.affine[:3, 3].tolist() == [96, -126, -72]
    assert grid.spacing.tolist() == [2, 2, 2]
    assert grid.corners()[:, 0].min() <= -92


def test_no_size_is_finer_than_the_input():
    assert usable_sizes([20, 10.59, 7.2, 5.45], MNI.at(8)) == [20, 10.59, 8]
