"""A simulated regression study of the size of Park et al.'s: 126 people, 22 × 27 × 22 voxels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogstruct.data.simulated import Brain
from cogstruct.errors import InputError
from cogstruct.models.bsl.simulations import VOLUME, blob_weights, smooth_maps

N_BLOBS = 2


def build(
    folder: str | Path, name: str = "", seed: int = 0, options: Mapping[str, Any] | None = None
) -> None:
    """Write maps.tsv, its images, and the true weights as weights.nii.gz."""
    options, folder = dict(options or {}), Path(folder)
    n_subjects = options.pop("subjects", 126)
    if options:
        raise InputError(f"demo-regression takes only subjects, not {', '.join(options)}.")
    brain, rng = Brain(voxel_size=8), np.random.default_rng(seed)
    brain.mask = brain.mask[tuple(map(slice, VOLUME))]
    weights = blob_weights(brain.mask, N_BLOBS, rng)
    values, target = smooth_maps(weights, brain.mask, n_subjects, rng)
    subjects = [f"sub-{person + 1:03d}" for person in range(n_subjects)]
    images = [f"images/{subject}.nii.gz" for subject in subjects]
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for image, row in zip(images, values, strict=True):
        brain.image(row).to_filename(folder / image)
    brain.image(weights / target.std()).to_filename(folder / "weights.nii.gz")
    table = pd.DataFrame({"image": images, "subject": subjects, "target": target / target.std()})
    table.to_csv(folder / "maps.tsv", sep="\t", index=False)
