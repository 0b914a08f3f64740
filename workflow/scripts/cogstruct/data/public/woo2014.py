"""Woo et al. 2014: 59 people under heat, warmth, rejection and the sight of a friend."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cogstruct.data.public.cache import downloading, pinned, write_maps

URL = (
    "https://raw.githubusercontent.com/cocoanlab/khbm2019_RSA_tutorial/"
    "30d918bc09b3e94e5472cb6e43c85e381d4dceaf/tutorial/data/contrast_images/"
)
CHECKSUMS = Path(__file__).with_suffix(".sha256")


def build(
    folder: str | Path, name: str = "", seed: int = 0, options: Mapping[str, Any] | None = None
) -> None:
    store = pinned("woo2014", URL, CHECKSUMS)
    rows, files = [], []
    for file in store.registry:
        with downloading(f"{file} of woo2014"):
            files.append(Path(store.fetch(file)))
        label, _, number = Path(file).stem.partition("_sub_")
        rows.append({"image": f"images/{file}", "subject": f"woo{number}", "label": label})
    write_maps(folder, pd.DataFrame(rows), files)
