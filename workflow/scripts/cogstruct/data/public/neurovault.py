"""The single-subject maps of a NeuroVault collection.

nilearn's fetcher is not used: it downloads every kind of image, skips those that fail, and later
takes a partly downloaded collection for a whole one.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pooch

from cogstruct.data.public.cache import cache_folder, downloading, write_maps
from cogstruct.errors import InputError
from cogstruct.files import atomic

API = "https://neurovault.org/api/"
PAGE_SIZE = 100
MAP_TYPES = ("Z map", "T map", "univariate-beta map")  # A tie goes to the first.
SUBJECT_IN_NAME = re.compile(r"(?<![a-z])(?:sub-([a-z0-9]+)|sub(?:j|ject)?[ _-]?(\d+))", re.I)

Record = dict[str, Any]


def build(
    folder: str | Path, name: str, seed: int = 0, options: Mapping[str, Any] | None = None
) -> None:
    collection = int(name.removeprefix("neurovault:"))
    cache = cache_folder(f"neurovault/{collection}")
    index = cache / "images.json"
    with downloading(f"the list of NeuroVault collection {collection} (is it public?)"):
        records = json.loads(index.read_bytes()) if index.exists() else _list_images(collection)
    kept, left_out = _select(records, collection)
    table = _table(kept)
    if not index.exists():
        with atomic(index) as draft:
            draft.write_text(json.dumps(records))
    files = []
    for record, image in zip(kept, table["image"], strict=True):
        with downloading(f"NeuroVault image {record['id']}"):
            files.append(Path(pooch.retrieve(record["file"], None, Path(image).name, cache)))
    write_maps(folder, table, files)
    reasons = pd.DataFrame(list(left_out.items()), columns=["id", "reason"])
    reasons.to_csv(Path(folder, "left_out.tsv"), sep="\t", index=False)


def _list_images(collection: int) -> list[Record]:
    records: list[Record] = []
    with TemporaryDirectory() as pages:
        while True:
            url = f"{API}collections/{collection}/images/?limit={PAGE_SIZE}&offset={len(records)}"
            page = json.loads(Path(pooch.retrieve(url, None, "page", pages)).read_bytes())
            Path(pages, "page").unlink()
            if not isinstance(page, dict) or not {"results", "count"} <= page.keys():
                raise ValueError("the reply is no list of images")
            records += page["results"]
            if not page["results"] or len(records) >= page["count"]:
                break
    if len({record["id"] for record in records}) != page["count"]:
        raise ValueError(f"its pages do not add up to its {page['count']} images")
    return sorted(records, key=lambda record: record["id"])


def _select(records: list[Record], collection: int) -> tuple[list[Record], dict[int, str]]:
    """The usable maps of the commonest statistic, and why each other image is left out."""
    left_out = {record["id"]: flaw for record in records if (flaw := _flaw(record))}
    usable = [record for record in records if record["id"] not in left_out]
    if not usable:
        counts = ", ".join(f"{n} {flaw}" for flaw, n in Counter(left_out.values()).items())
        raise InputError(
            f"NeuroVault collection {collection} has no unthresholded single-subject z, t or beta "
            f"map in MNI space (it has {counts or 'no images'}). Choose another collection."
        )
    types = Counter(record["map_type"] for record in usable)
    chosen = max(MAP_TYPES, key=types.__getitem__)
    left_out |= {r["id"]: f"not a {chosen}" for r in usable if r["map_type"] != chosen}
    return [record for record in usable if record["map_type"] == chosen], left_out


def _flaw(record: Record) -> str | None:
    flaws = {
        "of another type": record.get("map_type") not in MAP_TYPES,
        "of groups": record.get("analysis_level") in ("group", "meta-analysis"),
        "thresholded": record.get("is_thresholded"),
        "not in MNI space": record.get("not_mni"),
        "with no file": not str(record.get("file")).startswith(("http://", "https://")),
    }
    return next((flaw for flaw, present in flaws.items() if present), None)


def _table(records: list[Record]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "image": f"images/{int(r['id'])}.nii{'' if r['file'].endswith('.nii') else '.gz'}",
            "subject": _subject(r),
            "name": _text(r, "name"),
            "task": _text(r, "task") or _text(r, "cognitive_paradigm_cogatlas"),
            "contrast": _text(r, "contrast_definition"),
        }
        for r in records
    )
    task, contrast = table["task"], table["contrast"]
    if contrast.all() and task.groupby(contrast).nunique().max() > 1:
        table["label"] = task + ": " + contrast
    elif contrast.all() and contrast.nunique() > 1:
        table["label"] = contrast
    else:
        table["label"] = task
    # With no such column, the audit asks for subject=none instead of guessing.
    return table if table["subject"].all() else table.drop(columns="subject")


def _text(record: Record, field: str) -> str:
    text = "" if record.get(field) is None else " ".join(str(record[field]).split())
    return "" if text == "None / Other" else text


def _subject(record: Record) -> str:
    """NeuroVault has no field for it; some uploaders add one, and more put it in a name."""
    for field in ("subject_id", "SubjectID", "subject", "participant_id"):
        if subject := _text(record, field):
            return subject
    found = SUBJECT_IN_NAME.search(f"{_text(record, 'name')} {record['file'].rpartition('/')[2]}")
    return f"sub-{found[1] or found[2]}" if found else ""
