"""Imports what most steps need, and then forks for each script that its input names.

It answers with the script's exit status. ``cogstruct.run.warm`` starts it.
"""

import gc
import os
import runpy
import signal
import sys
from importlib import import_module
from multiprocessing import get_context

MODULES = """run.inputs run.job stats.refit models.bsl.candidates models.concepts.candidates
    models.topics.medlda models.topics.dmmnb"""


def serve() -> None:
    statuses = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a step prints is no status
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.path.append(sys.argv[1])  # where cogstruct lies, which a conda environment does not know
    gc.disable()
    for name in MODULES.split():
        import_module(f"cogstruct.{name}")
    gc.freeze()  # or each fork's collections would copy all of these pages
    gc.enable()
    for line in sys.stdin:
        (job := get_context("fork").Process(target=_run, args=[line.strip()])).start()
        job.join()
        print(job.exitcode, file=statuses)


def _run(script: str) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        runpy.run_path(script, run_name="__main__")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    serve()
