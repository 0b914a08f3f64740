"""Files: outputs that appear whole or not at all, checksums, and other packages' data."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path


@contextmanager
def atomic(path: str | Path, folder: bool = False) -> Iterator[Path]:
    """A hidden draft beside ``path``, which takes its name once the block ends well."""
    path = Path(path)
    draft = path.with_name(f".draft-{path.name}")
    _remove(draft)  # a killed run may have left one
    (draft if folder else path.parent).mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        if folder:
            _remove(path)
        draft.replace(path)
    finally:
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def shipped_by(package: str, file: str) -> Path:
    """A data file of an installed package, which may take seconds to import."""
    return Path(str(distribution(package).locate_file(file)))


def checksum(*files: str | Path) -> str:
    """The SHA-256 of their bytes, one after another."""
    digest = hashlib.sha256()
    for file in files:
        with Path(file).open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()
