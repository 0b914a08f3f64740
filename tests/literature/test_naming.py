import subprocess
import sys
from io import StringIO

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from scipy.stats import norm

from cogstruct import concept_priors, name_maps, phrase_map
from cogstruct.literature.atlas import FILE, shipped
from cogstruct.literature.likeness import RIDGE, Likeness, _inverse_fft, _ranked_like
from cogstruct.literature.naming import NOTHING, leading_concepts, read_maps
from cogstruct.literature.space import Overlap, is_thresholded
from cogstruct.models.scaling import raised
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.voxels import Voxels
from toy_maps import refusal, save

AFFINE = nib.affines.from_matvec(np.diag([-4.0, 4, 4]), [88, -124, -72])
PLACES = nib.affines.apply_affine(AFFINE, np.moveaxis(np.indices((45, 54, 45)), 0, -1))
RADIUS = np.linalg.norm((PLACES - [0, -18, 12]) / [70, 86, 68], axis=-1)
LANDMARKS = {
    "face": [(42, -50, -20), (-40, -52, -20), (20, -6, -16), (-20, -6, -16), (40, -80, -12)],
    "hand|finger": [(-38, -22, 56), (20, -52, -22), (-4, -8, 54)],
    "reward": [(12, 10, -8), (-12, 10, -8), (0, 44, -8)],
    "pain|heat": [(40, 6, 4), (-38, 6, 4), (54, -24, 22), (-56, -24, 20), (0, 12, 38)],
    "scene|navigation": [(26, -42, -10), (-26, -44, -10), (16, -54, 14), (-16, -58, 14)],
}


def noise(seed, sd=1.0):
    values = gaussian_filter(np.random.default_rng(seed).normal(size=RADIUS.shape), sd)
    return values / values.std() * (RADIUS < 1)


def activation(concept):
    blobs = sum(np.exp(-np.sum((PLACES - place) ** 2, -1) / 128) for place in LANDMARKS[concept])
    return (8 * blobs + noise(0)) * (RADIUS < 1)


def image(data):
    return nib.Nifti1Image(data.astype(np.float32), AFFINE)


def best(data):
    [names] = leading_concepts(read_maps(image(data)), 3)
    return names


@pytest.mark.parametrize("threshold", [-np.inf, 3.1])
@pytest.mark.parametrize("concept", LANDMARKS)
def test_textbook_regions_get_their_concept(concept, threshold):
    data = activation(concept)
    names = best(np.where(data > threshold, data, 0))
    assert names["concept"].str.contains(concept).any() and not names["flags"].any()


def test_a_map_of_the_outer_brain_alone_is_named():
    assert best(activation("hand|finger") * (RADIUS > 0.6))["concept"].str.contains("finger").any()


@pytest.mark.parametrize("part", [RADIUS < 1, RADIUS > 0.6, PLACES[..., 1] < -60])
@pytest.mark.parametrize("sd", [0.7, 2])
def test_smooth_noise_resembles_nothing_wherever_it_lies(sd, part):
    """Were the rest of the brain read as zeros, noise at the back of it would be vision."""
    flags = [best(noise(seed, sd) * part)["flags"][0] for seed in range(8)]
    assert flags.count(NOTHING) >= 7


@pytest.mark.parametrize("data", [0 * RADIUS, -activation("face") * (activation("face") > 3)])
def test_a_map_in_which_nothing_rises_resembles_nothing(data):
    with pytest.warns(UserWarning, match=NOTHING):
        assert not name_maps(image(data)).to_numpy().any()
    assert list(best(data)["concept"]) == [""]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (noise(0, 2) * (PLACES[..., 2] > 40), False),
        ((noise(0, 2) + 6) * (RADIUS < 1) * (PLACES[..., 1] < -50), False),
        (noise(0, 2) * (abs(noise(0, 2)) > 1), True),
        (noise(0, 2).clip(0), True),
        (np.sign(noise(0, 2)) * (abs(noise(0, 2)) - 1).clip(0), True),
        (1.0 * (PLACES[..., 1] < -50), True),
    ],
)
def test_a_mask_is_told_from_a_threshold(data, expected):
    assert is_thresholded(Volume(data, AFFINE)) == expected


def test_an_offset_changes_no_name():
    data = activation("reward")
    shifted = name_maps(image((50 + data) * (RADIUS < 1))).to_numpy()
    assert shifted == pytest.approx(name_maps(image(data)).to_numpy(), abs=0.01)


def test_p_values_and_small_regions_are_not_taken_at_face_value(tmp_path):
    p_values = norm.sf(activation("face")) * (RADIUS < 1)
    assert "perhaps p values" in best(p_values)["flags"][0]
    assert "map of p" in refusal(name_maps, save(tmp_path / "a_stat-p_b.nii", p_values, AFFINE))[0]
    assert best(noise(0) * (RADIUS < 0.3))["flags"][0] == "little coverage"


def test_scores_do_not_depend_on_storage_units_or_other_maps():
    data = activation("face")
    flipped = image(1e-3 * data).as_reoriented([[0, -1], [1, 1], [2, 1]])
    both = name_maps([image(np.stack([activation("reward"), data], -1)), flipped]).to_numpy()
    assert both[1:] == pytest.approx(np.tile(name_maps(image(data)), (2, 1)), abs=1e-3)


def test_scores_are_cosines_under_the_dense_whitening():
    atlas, rng = shipped(), np.random.default_rng(0)
    covered = rng.random(atlas.mask.sum()) < 0.05
    modes = atlas.modes[:, covered].astype(float)
    modes -= modes.mean(axis=1, keepdims=True)
    maps, concepts = rng.normal(size=(3, len(covered))), atlas.loadings[:5] @ modes
    within = raised(maps[:, covered]) @ np.linalg.pinv(modes) @ modes
    both = np.vstack([within, concepts])
    products = both @ np.linalg.solve(modes.T @ modes + RIDGE * np.eye(covered.sum()), both.T)
    cosines = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    assert Likeness(atlas, covered).scores(maps)[:, :5] == pytest.approx(cosines[:3, 3:], abs=1e-3)


def test_a_prior_scores_a_studys_columns_as_the_atlas_scores_their_image():
    space = Voxels(RADIUS < 1, AFFINE)
    maps = np.array([activation(concept)[space.mask] for concept in ("face", "reward")])
    priors = concept_priors(["faces", "monetary_reward", "xyzzy"], space)
    overlap = Overlap(shipped(), space)
    likeness = Likeness(shipped(), overlap.covered)
    whitened = overlap.to_atlas(maps)[:, overlap.covered] @ likeness.from_maps.T
    face, reward = (likeness.concepts[shipped().concepts.index(c)] for c in ("face", "reward"))
    assert maps @ priors.T == pytest.approx(whitened @ np.c_[face, reward, 0 * face], abs=1e-2)
    assert list((maps @ priors.T).argmax(axis=1)) == [0, 1]


@pytest.mark.parametrize(
    ("phrase", "terms"),
    [
        ("Theory-of-Mind", ["theory of mind"]),
        ("visualWorkingMemory", ["visual working memory"]),
        ("left_hand_movements", ["hand"]),
        ("places and stories", ["place", "story"]),
        ("non-verbal reasoning", ["reasoning"]),
        ("go/no-go", ["go no-go"]),
        ("no-go inhibition", ["go no-go", "inhibition"]),
        ("pain vs. warmth", ["pain"]),
        ("choice without reward", ["choice"]),
        ("NA", []),
        ("xyzzy", []),
    ],
)
def test_a_phrase_is_read_as_known_terms(phrase, terms):
    assert shipped().terms_in(phrase) == terms


def test_a_phrase_has_a_map_and_can_be_scored():
    found = phrase_map("hearing tones")
    peak = np.unravel_index(found.get_fdata().argmax(), found.shape)
    x, y, z = nib.affines.apply_affine(found.affine, peak)
    assert np.linalg.norm([abs(x) - 54, y + 20, z - 6]) < 15  # auditory cortex
    scores = name_maps(image(activation("face")), ["hearing tones", "seeing faces"])
    assert scores.iloc[0].idxmax() == "seeing faces"
    assert "no term of 'xyzzy'" in refusal(phrase_map, "xyzzy")[0]


def test_a_map_in_another_space_is_refused(tmp_path):
    file = save(tmp_path / "sub-1_space-T1w_map.nii", activation("face"), AFFINE)
    assert "not in MNI space" in refusal(name_maps, file)[0]


def test_the_command_prints_a_row_per_map_and_rank(tmp_path):
    save(tmp_path / "=a.nii", activation("reward"), AFFINE)
    save(tmp_path / "b.nii", noise(1), AFFINE)
    command = [sys.executable, "-m", "cogstruct", "name", "=a.nii", "b.nii", "--top", "2"]
    rows = pd.read_csv(
        StringIO(subprocess.check_output(command, cwd=tmp_path, text=True)), sep="\t"
    )
    assert list(rows) == ["image", "rank", "concept", "score", "flags"]
    assert rows[["image", "rank"]].to_numpy().tolist() == [
        [name, rank] for name in ("'=a.nii", "b.nii") for rank in (1, 2)
    ]
    assert list(rows["flags"] == NOTHING) == [False, False, True, True]


def test_the_atlas_is_small_and_has_plain_words_but_no_empty_ones():
    concepts = shipped().concepts
    assert FILE.stat().st_size < 8e6
    assert {"face", "hand", "tongue", "arithmetic", "working memory"} < set(concepts)
    assert "activation" not in concepts
    assert shipped().n_papers[: len(concepts)].min() >= 30


@pytest.mark.parametrize("shape", [(5, 7, 9), (4, 6, 8)])
def test_noise_maps_are_the_inverse_transform_ranked_like_the_map(shape):
    boxes = np.random.default_rng(0).standard_normal((3, *shape), np.float32)
    spectra = np.moveaxis(np.fft.rfftn(boxes, axes=(1, 2, 3)), 0, 2).astype(np.complex64, order="C")
    assert np.moveaxis(_inverse_fft(spectra, shape), 2, 0) == pytest.approx(boxes, abs=1e-5)
    noise, ordered = boxes.reshape(3, -1), np.arange(boxes[0].size) ** 2
    assert np.array_equal(_ranked_like(noise, ordered), ordered[noise.argsort().argsort()])


def test_a_map_that_is_mostly_negative_is_not_named_by_its_small_positive_part():
    face, hand = (each * (each > 2) for each in (activation("face"), activation("hand|finger")))
    assert "mostly negative" in best(face - 4 * hand + noise(1) / 9)["flags"][0]
    assert not best(4 * face - hand + noise(1) / 9)["flags"][0]
