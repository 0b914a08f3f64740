"""The user's atlas: an image of numbered regions, and a table of their names."""

from os import fspath
from pathlib import Path

from cogstruct.data.images.base import Image, name_of
from cogstruct.data.images.names import atlas_files
from cogstruct.data.images.opening import read_stored
from cogstruct.data.spreadsheet import read_rows
from cogstruct.errors import InputError
from cogstruct.spaces.volume.image import Volume
from cogstruct.spaces.volume.peaks import Atlas


def read_atlas(atlas: Image | None, atlas_labels: str | None) -> Atlas | None:
    if atlas is None:
        return None
    regions = read_stored(atlas)
    image, *tables = atlas_files(
        name_of(atlas), None if atlas_labels is None else fspath(atlas_labels)
    )
    if not isinstance(regions, Volume):
        raise InputError(
            f"{image}: an atlas is a volume, also for surface maps. Give one in MNI space."
        )
    if abs(regions.data - regions.data.round()).max() > 1e-3 or not regions.data.any():
        raise InputError(f"{image}: an atlas holds whole region numbers. Give a discrete one.")
    return Atlas(regions, _region_names(tables[0]) if tables else {})


def _region_names(path: Path) -> dict[int, str]:
    table = read_rows(path, expect=("index", "name"))
    index, name = table.find("index", "id"), table.find("name", "label", "region")
    if not (index and name):
        raise InputError(f"{path}: an atlas's table needs the columns index and name.")
    problems: list[str] = []
    numbers = table.numbers([index], problems)[:, 0]
    if problems:
        raise InputError(*problems)
    return dict(zip(map(int, numbers), table.texts(name), strict=True))
