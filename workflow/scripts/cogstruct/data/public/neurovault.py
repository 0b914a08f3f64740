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
ANIMAL_TEMPLATES = ("Dorr2008", "NMT")
STRUCTURAL = ("Structural MRI", "Diffusion MRI")
# Each names the contrast, or the task; a map takes the first that it has.
CONTRAST_FIELDS = ("contrast_definition", "cognitive_contrast_cogatlas")
TASK_FIELDS = ("task", "cognitive_paradigm_cogatlas", "cognitive_paradigm_name")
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
    chosen = max(MAP_TYPES, key=Counter(map(_statistic, usable)).__getitem__)
    left_out |= {r["id"]: f"not a {chosen}" for r in usable if _statistic(r) != chosen}
    usable = [record for record in usable if record["id"] not in left_out]
    # A map with no label is left out. It must not decide how the others are labelled.
    labels = _labels(usable)
    left_out |= {
        r["id"]: "with no label" for r in usable if any(labels.values()) and not labels[r["id"]]
    }
    return [r | {"label": labels[r["id"]]} for r in usable if r["id"] not in left_out], left_out


def _statistic(record: Record) -> str:
    return "Z map" if _dof(record) else record["map_type"]


def _dof(record: Record) -> float | None:
    dof = record.get("statistic_parameters") or 0
    return dof if record["map_type"] == "T map" and dof > 0 else None


def _labels(records: list[Record]) -> dict[int, str]:
    """By id: the contrast, with the task where tasks share one; or else the task."""
    task = _names(records, TASK_FIELDS)
    contrast = _names(records, CONTRAST_FIELDS)
    named = contrast != ""
    if named.mean() <= 0.5 or (contrast[named].nunique() == 1 and task[task != ""].nunique() > 1):
        return task.to_dict()
    both = named & (task != "")
    if task[both].groupby(contrast[both]).nunique().max() > 1:
        return (task + ": " + contrast).where(both, "").to_dict()
    return contrast.to_dict()


def _names(records: list[Record], fields: tuple[str, ...]) -> pd.Series:
    """A blank is filled from a later field, in the words of the maps that have both."""
    table = pd.DataFrame({r["id"]: [_text(r, field) for field in fields] for r in records}).T
    names = table.pop(0)
    for _, other in table.items():
        both = (names != "") & (other != "")
        words = (
            names[both].groupby(other[both]).agg(lambda s: s.iloc[0] if s.nunique() == 1 else "")
        )
        names = names.where(names != "", other.map(words).fillna(other))
    return names


def _flaw(record: Record) -> str | None:
    flaws = {
        "of another type": record.get("map_type") not in MAP_TYPES,
        "structural": record.get("modality") in STRUCTURAL,
        "of groups": _is_of_a_group(record),
        "thresholded": record.get("is_thresholded"),
        "not in MNI space": record.get("not_mni")
        or record.get("target_template_image") in ANIMAL_TEMPLATES,
        "with no file": not str(record.get("file")).startswith(("http://", "https://"))
        or record.get("file_size") == 0,
    }
    return next((flaw for flaw, present in flaws.items() if present), None)


def _is_of_a_group(record: Record) -> bool:
    """Some uploaders give the size of the whole study for each person's map, so the level leads."""
    level = record.get("analysis_level")
    several = (record.get("number_of_subjects") or 1) > 1
    return level in ("group", "meta-analysis") or (level != "single-subject" and several)


def _table(records: list[Record]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "image": f"images/{int(r['id'])}.nii{'' if r['file'].endswith('.nii') else '.gz'}",
            "subject": _subject(r),
            "name": _text(r, "name"),
            "contrast": _text(r, "contrast_definition"),
            "label": r["label"],
            "dof": _dof(r),
        }
        for r in records
    ).assign(task=_names(records, TASK_FIELDS).to_numpy())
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
