"""Maps that have nothing to do with any outcome: real ones, or simulated."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks import studies
from benchmarks.validity.recipes import REAL_NOISE
from cogstruct.spaces.voxels import Voxels
from cogstruct.validation.design import ALL, Design
from cogstruct.validation.view import View

SHAPE = (8, 8, 6)
PLACES = np.argwhere(np.ones(SHAPE))


def space_of(noise: str) -> Voxels:
    if noise in REAL_NOISE:
        return _real(noise)[0]
    zeros = "value" if noise == "lesions" else "missing"
    return Voxels(np.ones(SHAPE, bool), np.diag([8.0, 8, 8, 1]), zeros, in_mni=False)


def noise_of(noise: str, people: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A map for each entry of ``people``, who count from 0. One person's are alike."""
    if noise in REAL_NOISE:
        return _drawn_from(_real(noise)[1], people, rng)
    if noise == "lesions":
        return _lesions(len(people), rng)
    lasting, passing = fields(people.max() + 1, 1.2, rng), fields(len(people), 0.7, rng)
    if noise == "skewed":
        lasting, passing = ((np.exp(0.7 * each) - 1.278) / 1.016 for each in (lasting, passing))
    return 0.7 * (lasting[people] + passing)


def most_maps(noise: str) -> int:
    """Of one person."""
    return _real(noise)[1].shape[1] if noise in REAL_NOISE else 1000


def fields(count: int, width: float, rng: np.random.Generator) -> np.ndarray:
    smooth = gaussian_filter(rng.normal(size=(count, *SHAPE)), (0, *[width] * 3), mode="wrap")
    spike = gaussian_filter(1.0 * (np.indices(SHAPE).sum(axis=0) == 0), width, mode="wrap")
    return smooth.reshape(count, -1) / np.linalg.norm(spike)


def _lesions(count: int, rng: np.random.Generator) -> np.ndarray:
    """Ragged balls of all sizes, commonest near the middle."""
    centres = rng.normal((np.array(SHAPE) - 1) / 2, 1.4, (count, 1, 3))
    depths = np.linalg.norm(PLACES - centres, axis=2) + 0.4 * fields(count, 1.0, rng)
    sizes = np.exp(rng.normal(3, 0.9, count)).clip(2, 200)
    return 1.0 * (depths.argsort(axis=1).argsort(axis=1) < sizes[:, None])


def _drawn_from(pool: np.ndarray, people: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    values, chosen = np.empty((len(people), pool.shape[2])), rng.permutation(len(pool))
    for person, count in enumerate(np.bincount(people)):
        values[people == person] = pool[chosen[person], rng.permutation(pool.shape[1])[:count]]
    return values


@cache
def _real(name: str) -> tuple[Voxels, np.ndarray]:
    """People × maps × voxels of 20 mm. Task maps lose their condition's mean."""
    study, stacks = studies.load(name)
    design = Design.of(study)
    view = View(design, stacks[0], design.training_rows(ALL))
    values = view.take(view.rows).astype(float)
    if design.kind == "label":
        for label in design.classes:
            values[design.outcome == label] -= values[design.outcome == label].mean(axis=0)
        values /= values.std()
    by_person = values[np.argsort(design.subjects, kind="stable")]
    return view.space, by_person.reshape(REAL_NOISE[name], -1, values.shape[1])
