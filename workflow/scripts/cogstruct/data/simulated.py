"""A simulated study in MNI space: concepts are networks, and tasks are mixtures of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import nibabel as nib
import numpy as np
import pandas as pd

from cogstruct.data.networks import NETWORKS, TASKS
from cogstruct.errors import InputError
from cogstruct.spaces.volume.image import to_image
from cogstruct.spaces.volume.mask import mni_brain

BLOB_SD = 9.0  # mm
NOISE_SD = 5.0  # mm, of the kernel that smooths the noise.
ANATOMY_SD = 3.0  # mm by which a person's blobs lie elsewhere.
SIGNAL = 2.6  # The height of a blob, in SDs of the noise.
PERSON_PATTERN = 0.6  # The SD of the pattern that all maps of a person share.
ENGAGEMENT_SD = 0.3  # How unevenly a map engages its task's concepts (log scale).
STRAY = 0.2  # The mean weight of a concept that the task does not call for.


@dataclass(frozen=True)
class Design:
    subjects: int = 30
    tasks: int = 8
    concepts: int | None = None  # Three for every four tasks, from 3 to 12.
    maps: int | None = None  # Every person does every task.
    voxel_size: float = 4


class Simulation(NamedTuple):
    values: np.ndarray  # maps x voxels
    mask: np.ndarray
    affine: np.ndarray
    labels: np.ndarray
    subjects: np.ndarray
    ontology: pd.DataFrame  # labels x concepts
    concept_maps: np.ndarray  # concepts x voxels, in the order of the ontology's columns


def simulate(seed: int = 0, **options: Any) -> Simulation:
    """The study in memory. The options are the fields of `Design`."""
    study = _Simulator(seed, options)
    subjects, labels, values = (np.array(part) for part in zip(*study.maps(), strict=True))
    brain = study.brain
    return Simulation(
        values, brain.mask, brain.affine, labels, subjects, study.ontology, study.concept_maps()
    )


def build(
    folder: str | Path, name: str = "demo", seed: int = 0, options: Mapping[str, Any] | None = None
) -> None:
    """Write maps.tsv, its images, ontology.tsv, and the planted maps as concepts.nii.gz."""
    folder = Path(folder)
    study = _Simulator(seed, options or {})
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for number, (subject, label, values) in enumerate(study.maps(), 1):
        image = f"images/{subject}_map-{number:04d}.nii.gz"
        study.brain.image(values).to_filename(folder / image)
        rows.append({"image": image, "subject": subject, "label": label, "task": label})
    study.brain.image(study.concept_maps().T).to_filename(folder / "concepts.nii.gz")
    study.ontology.to_csv(folder / "ontology.tsv", sep="\t")
    pd.DataFrame(rows).to_csv(folder / "maps.tsv", sep="\t", index=False)


class Brain:
    """The MNI152 brain on a grid, and patterns within it that do not depend on the voxel size."""

    def __init__(self, voxel_size: float) -> None:
        self.affine = np.diag([-voxel_size, voxel_size, voxel_size, 1.0])
        self.affine[:3, 3] = 90, -126, -72
        self.axes = [
            self.affine[axis, 3] + self.affine[axis, axis] * np.arange(extent // voxel_size + 1)
            for axis, extent in enumerate((180, 216, 180))
        ]
        template, origin = _template()
        nearest = [
            np.clip(np.rint(mm - start).astype(int), 0, n - 1)
            for mm, start, n in zip(self.axes, origin, template.shape, strict=True)
        ]
        self.mask = template[np.ix_(*nearest)]
        knots = np.arange(-132, 114, 6)
        kernels = [_bell(mm[:, None] - knots, NOISE_SD) for mm in self.axes]
        self._kernels = [k / np.linalg.norm(k, axis=1, keepdims=True) for k in kernels]

    def blobs(self, centres: np.ndarray, heights: np.ndarray) -> np.ndarray:
        x, y, z = (_bell(mm[:, None] - centres[:, i], BLOB_SD) for i, mm in enumerate(self.axes))
        return ((x[:, None] * y * heights) @ z.T)[self.mask]

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """A smooth field of unit variance."""
        field = rng.standard_normal([kernel.shape[1] for kernel in self._kernels])
        for kernel in self._kernels:
            field = np.tensordot(field, kernel, axes=(0, 1))
        return field[self.mask]

    def image(self, values: np.ndarray) -> nib.Nifti1Image:
        data = np.zeros(self.mask.shape + values.shape[1:], dtype=np.float32)
        data[self.mask] = values
        image = nib.Nifti1Image(data, self.affine)
        image.set_sform(self.affine, "mni")
        image.header.set_xyzt_units("mm")
        image.header["descrip"] = "simulated by cogstruct"
        return image


class _Simulator:
    def __init__(self, seed: int, options: Mapping[str, Any]) -> None:
        self.seed = seed
        self.design = _design(options)
        self.ontology = _ontology(self.design)
        self.brain = Brain(self.design.voxel_size)
        self.networks = [_blobs(concept) for concept in self.ontology.columns]

    def concept_maps(self) -> np.ndarray:
        return np.array([self.brain.blobs(*network) for network in self.networks], np.float32)

    def maps(self) -> Iterator[tuple[str, str, np.ndarray]]:
        """Yield (subject, label, values). Tasks are dealt in turn, so classes are even."""
        design, brain = self.design, self.brain
        turns = np.arange(design.maps or design.subjects * design.tasks) % design.tasks
        for person, tasks in enumerate(np.array_split(turns, design.subjects), 1):
            rng = np.random.default_rng([self.seed, person])
            networks = np.array(
                [
                    brain.blobs(centres + rng.normal(0, ANATOMY_SD, centres.shape), heights)
                    for centres, heights in self.networks
                ]
            )
            gain = SIGNAL * rng.lognormal(0, 0.2)
            pattern = PERSON_PATTERN * brain.noise(rng)
            for task in tasks:
                needed = self.ontology.iloc[task].to_numpy()
                engaged = rng.lognormal(0, ENGAGEMENT_SD, needed.size)
                weights = np.where(needed, engaged, rng.exponential(STRAY, needed.size))
                values = gain * weights @ networks + pattern + brain.noise(rng)
                yield f"sub-{person:03d}", self.ontology.index[task], values.astype(np.float32)


def _design(options: Mapping[str, Any]) -> Design:
    known = [field.name for field in fields(Design)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"The demo has no option {unknown[0]!r}. It has {', '.join(known)}.")
    design = Design(**{key: value for key, value in options.items() if value is not None})
    if design.subjects < 1 or design.tasks < 2 or not 1 <= design.voxel_size <= 20:
        raise InputError("The demo needs a subject, 2 tasks, and a voxel size of 1 to 20 mm.")
    if design.maps is not None and design.maps < max(design.subjects, design.tasks):
        raise InputError("The demo needs a map for each subject and each task. Ask for more maps.")
    return design


def _ontology(design: Design) -> pd.DataFrame:
    """Pick tasks so that the concepts are used evenly, and can be told apart."""
    n_concepts = design.concepts or int(np.clip(design.tasks * 3 // 4, 3, len(NETWORKS)))
    if not 3 <= n_concepts <= len(NETWORKS):
        raise InputError(f"The demo can have 3 to {len(NETWORKS)} concepts, not {n_concepts}.")
    concepts = sorted(list(NETWORKS)[:n_concepts])
    names = {mix: " + ".join(mix) for size in (2, 3) for mix in combinations(concepts, size)}
    names |= {tuple(sorted(mix)): task for task, mix in TASKS.items() if set(mix) <= set(concepts)}
    if design.tasks > len(names):
        raise InputError(f"{n_concepts} concepts make at most {len(names)} tasks. Ask for more.")
    candidates = {name: np.isin(concepts, mix).astype(int) for mix, name in names.items()}
    chosen: dict[str, np.ndarray] = {}

    def cost(name: str) -> tuple[float, ...]:
        rows = np.array([*chosen.values(), candidates[name]])
        uses = rows.sum(axis=0)
        return -np.linalg.matrix_rank(rows), name not in TASKS, uses @ uses

    for _ in range(design.tasks):
        best = min(candidates, key=cost)
        chosen[best] = candidates.pop(best)
    ontology = pd.DataFrame.from_dict(chosen, orient="index", columns=concepts)
    return ontology.loc[:, ontology.any()].sort_index().rename_axis("label")


def _blobs(concept: str) -> tuple[np.ndarray, np.ndarray]:
    blobs = np.array(
        [
            (side * int(x.lstrip("±")), y, z, height)
            for x, y, z, height in NETWORKS[concept]
            for side in ((-1, 1) if x.startswith("±") else (1,))
        ]
    )
    return blobs[:, :3], blobs[:, 3]


def _bell(distance: np.ndarray, sd: float) -> np.ndarray:
    return np.exp(-0.5 * (distance / sd) ** 2)


@cache
def _template() -> tuple[np.ndarray, np.ndarray]:
    """The 1 mm brain mask that nilearn ships, and the place of its first voxel."""
    image = nib.as_closest_canonical(to_image(*mni_brain()))
    return np.asarray(image.dataobj) > 0, image.affine[:3, 3]
