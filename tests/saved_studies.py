"""The simulated studies behind the saved models' fixtures, and the new maps that those decode.

The pinned answers depend on every number here, so add studies and change none.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from toy_maps import AFFINE, BRAIN, SHAPE, save, toy_map
from toy_surfaces import ACROSS, ALONG, grayordinates, noise, save_cifti, save_meshes, save_pair

N_MAPS = 36
NEW = range(100, 104)
PLACES = np.moveaxis(np.indices(SHAPE), 0, -1)


def signed_map(number):
    """Of class "abc"[number % 3], and with the target number % 3."""
    return toy_map(number) + 2 * toy_map(1000 + number % 3)


def lesion(number):
    rng = np.random.default_rng(number)
    centre = np.array([4, 5 + 3 * (number % 3), 7]) + rng.uniform(-1, 1, 3)
    within = np.linalg.norm(PLACES - centre, axis=-1) < rng.uniform(1.5, 2.5)
    return (within & BRAIN).astype(np.float32)


def features(numbers):
    values = np.array([signed_map(number)[7, 4:14, 6] for number in numbers])
    return pd.DataFrame(values * np.linspace(1, 3, 10)).add_prefix("roi_")


def write_features(folder, numbers):
    table = features(numbers)
    table.iloc[-1] *= 1 if len(table) == N_MAPS else 30
    return table


def write_described(folder, numbers):
    """With an age and a study, of which the second has thrice the scale."""
    people = np.array(numbers) // 3
    table = features(numbers).mul(1 + 2 * (people % 2), axis=0).add(people / 10, axis=0)
    return table.assign(age=20 + 3 * (people % 12), study=np.where(people % 2, "late", "early"))


def images_by(make):
    def write(folder, numbers):
        for number in numbers:
            data, affine = make(number), AFFINE
            if number == NEW[-2]:  # on another grid
                data = np.pad(data, 1)[::-1]
                affine = AFFINE @ [[-1, 0, 0, 15], [0, 1, 0, -1], [0, 0, 1, -1], [0, 0, 0, 1]]
            save(folder / f"{number}.nii", data * (30 if number == NEW[-1] else 1), affine)
        return pd.DataFrame({"image": [str(folder / f"{number}.nii") for number in numbers]})

    return write


def surface_map(number, size):
    return (noise(number, size) + 2 * noise(1000 + number % 3, size)) * (
        30 if number == NEW[-1] else 1
    )


def ciftis_on(axis):
    def write(folder, numbers):
        files = [
            save_cifti(folder / f"{n}.dscalar.nii", surface_map(n, len(axis)), axis)
            for n in numbers
        ]
        return pd.DataFrame({"image": map(str, files)})

    return write


def write_pairs(folder, numbers):
    files = [save_pair(folder / str(n), surface_map(n, 2 * 10242)) for n in numbers]
    return pd.DataFrame({"image": map(str, files)})


class Saved(NamedTuple):
    write: Callable
    outcome: str
    models: list
    masked: bool = False
    design: dict | None = None  # a Decoder's keys
    mesh: Callable = lambda folder: None

    def training(self, folder):
        codes = np.arange(N_MAPS) % 3
        outcome = np.array([*"abc"])[codes] if self.outcome == "label" else 2.5 * codes
        table = self.write(folder, range(N_MAPS))
        return table.assign(subject=np.arange(N_MAPS) // 3, **{self.outcome: outcome})

    def mask(self, folder):
        small = BRAIN & (PLACES[..., 0] < 7) & (PLACES[..., 2] > 7)
        return str(save(folder / "mask.nii", small.astype(np.uint8))) if self.masked else None

    def new_files(self, folder):
        """The last map is far too large."""
        table = self.write(folder, NEW)
        if self.design:
            table["subject"] = ["x", "x", "y", "y"]
        elif "image" in table:
            return list(table["image"])
        table.to_csv(folder / "new.csv", index=False)
        return [str(folder / "new.csv")]


STUDIES = {
    "features": Saved(write_features, "label", ["concept", "lda", "medlda", "dmmnb", "svm"]),
    "feature-target": Saved(write_features, "target", ["ridge"]),
    "lesions": Saved(images_by(lesion), "target", ["bsl", "elastic_net"]),
    "lesion-classes": Saved(images_by(lesion), "label", ["concept", "dlda", "mmnb"]),
    "masked": Saved(images_by(signed_map), "label", ["bsl", "logistic"], masked=True),
    "confounded": Saved(write_described, "label", ["concept"], design={"confounds": "age"}),
    "centred": Saved(images_by(signed_map), "target", ["ridge"], design={"center": "subject"}),
    "fsaverage5": Saved(write_pairs, "label", ["shrinkage_lda"]),
    "own-mesh": Saved(
        ciftis_on(grayordinates(ALONG * ACROSS)), "target", ["bsl"], mesh=save_meshes
    ),
    "cifti-voxels": Saved(ciftis_on(grayordinates(0, {"other": BRAIN})), "target", ["ridge"]),
}
