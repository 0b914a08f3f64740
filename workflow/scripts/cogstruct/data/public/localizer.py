"""The Brainomics localizer: 94 people in ten elementary conditions, fetched by nilearn."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from nilearn import datasets

from cogstruct.data.public.cache import cache_folder, downloading, write_maps

# nilearn's name for each condition, and the concepts that the name implies.
CONDITIONS = {
    "horizontal checkerboard": ["vision"],
    "vertical checkerboard": ["vision"],
    "sentence listening": ["hearing", "language"],
    "sentence reading": ["vision", "language"],
    "calculation (auditory cue)": ["hearing", "language", "calculation"],
    "calculation (visual cue)": ["vision", "language", "calculation"],
    "left button press (auditory cue)": ["hearing", "language", "left hand"],
    "left button press (visual cue)": ["vision", "language", "left hand"],
    "right button press (auditory cue)": ["hearing", "language", "right hand"],
    "right button press (visual cue)": ["vision", "language", "right hand"],
}


def build(
    folder: str | Path, name: str = "", seed: int = 0, options: Mapping[str, Any] | None = None
) -> None:
    rows, files = [], []
    # One condition at a time: the fetcher skips absent files, so positions would not give labels.
    for label in CONDITIONS:
        with downloading(f"the localizer's {label!r} maps"):
            fetched = datasets.fetch_localizer_contrasts([label], data_dir=cache_folder("nilearn"))
        for file in map(Path, fetched.get("cmaps", [])):
            subject = file.parent.name
            image = f"images/{subject}_{file.name}"
            rows.append({"image": image, "subject": subject, "label": label})
            files.append(file)
    write_maps(folder, pd.DataFrame(rows, columns=["image", "subject", "label"]), files)
    pairs = [(label, concept) for label, concepts in CONDITIONS.items() for concept in concepts]
    ontology = pd.DataFrame(pairs, columns=["label", "concept"])
    ontology.to_csv(Path(folder, "ontology.tsv"), sep="\t", index=False)
