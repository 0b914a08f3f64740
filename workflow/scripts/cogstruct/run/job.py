"""How a step talks: detail to its log, progress and problems to the terminal."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from cogstruct.errors import InputError
from cogstruct.run.records import recorded

QUIET_SECONDS = 20


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the problems and no traceback where the user can mend the cause."""
    try:
        yield
    except (InputError, OSError) as error:
        problems = error.problems if isinstance(error, InputError) else [str(error)]
        tell("\ncogstruct cannot go on:\n" + "".join(f"  - {problem}\n" for problem in problems))
        sys.exit(1)


@contextmanager
def step() -> Iterator[Any]:
    """The ``snakemake`` object that a rule gives its script, with the log in place."""
    job = sys.modules["__main__"].snakemake
    with (
        plain_errors(),
        Path(job.log[0]).open("w", encoding="utf-8", buffering=1) as log,
        redirect_stdout(log),
        redirect_stderr(log),
        threadpool_limits(1),  # the same sums in the same order, whatever the cores
        recorded(job),
    ):
        try:
            yield job
        except Exception as error:
            print(error if isinstance(error, InputError) else traceback.format_exc())
            raise


def progress(what: str) -> Callable[[int, int], None]:
    """Says how far a step is, but only while it takes long."""
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            tell(f"{what}: {done} of {total}")

    return report


def tell(message: str) -> None:
    clear = "\r\x1b[K" * os.isatty(2)  # a progress bar may hold the line
    print(clear + message, file=sys.__stderr__, flush=True)
