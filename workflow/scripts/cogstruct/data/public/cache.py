"""Where downloads are kept, and how they become a maps table."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pooch

from cogstruct.errors import InputError


def cache_folder(name: str) -> Path:
    root = os.environ.get("COGSTRUCT_CACHE") or pooch.os_cache("cogstruct")
    return Path(root, name).expanduser().absolute()


def pinned(name: str, url: str, checksums: Path) -> pooch.Pooch:
    """The files that ``checksums`` lists, as sha256sum writes them. Nothing is fetched yet."""
    registry = {file: sha256 for sha256, file in map(str.split, checksums.read_text().splitlines())}
    return pooch.create(cache_folder(name), url, registry=registry, retry_if_failed=2)


@contextmanager
def downloading(what: str) -> Iterator[None]:
    """Turn a failed download into a message. A bad checksum or reply is a ValueError."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {what}: {error}\nCheck the network and the free disk space, and "
            f"run again. Finished files are kept in {cache_folder('')}."
        ) from None


def write_maps(folder: str | Path, table: pd.DataFrame, files: list[Path]) -> None:
    """Write maps.tsv, with a link at each `image` path to the file in the cache."""
    for image, file in zip(table["image"], files, strict=True):
        link = Path(folder, image)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(file)
    table.to_csv(Path(folder, "maps.tsv"), sep="\t", index=False)
