"""What each job's outputs were made from, kept in the results folder itself.

Snakemake keeps its own record in the working folder, under each output's path as it was spelt. By
any other name, a results folder would be judged by time stamps alone.

A ``job`` here is Snakemake's, as the graph or a script sees it.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def recorded(job: Any) -> Iterator[None]:
    """A job has no record while it runs, so one that is killed runs again."""
    file, digest = _file(job), _digest(job)
    file.unlink(missing_ok=True)
    yield
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(digest)


def is_current(job: Any) -> bool:
    return _file(job).is_file() and _file(job).read_text() == _digest(job)


def _outdir(job: Any) -> Path:
    return next(folder.parent for folder in Path(job.log[0]).parents if folder.name == "logs")


def _file(job: Any) -> Path:
    name = Path(job.log[0]).relative_to(_outdir(job) / "logs").with_suffix(".sha256")
    return _outdir(job) / "work/records" / name


def _digest(job: Any) -> str:
    """Of the settings, the code and the inputs' names. Snakemake sees no edit within a folder."""
    inputs = {
        os.path.relpath(name, _outdir(job)): [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in sorted(Path(name).glob("[!.]*"))
            if file.is_file()
        ]
        for name in map(str, job.input)
    }
    return hashlib.sha256(repr((list(job.params), sorted(inputs.items()))).encode()).hexdigest()
