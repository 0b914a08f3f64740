"""Steps that start warm: each is forked from a process that has imported the libraries already.

A fit often takes less time than importing scikit-learn. This keeps a job per model and fold cheap.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any, ClassVar

import snakemake.script

# By default, glibc returns each large array to the system, and the next must be paged in afresh.
KEEP_MEMORY = f"MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**27}"


class Server:
    """Runs one script at a time. Snakemake starts it, as it would have started the script."""

    def __init__(self, start: Any, python: str, scripts: Path) -> None:
        self._read, write = os.pipe()
        self._scripts = os.fdopen(write, "w", buffering=1)
        # Snakemake's shell takes no standard input, but it can be told where to find one.
        pipe = f"/proc/{os.getpid()}/fd/{self._read}"
        words = [python, scripts / "warm_server.py", Path(__file__).parents[2]]
        self._statuses = start(f"{KEEP_MEMORY} {{words:q}} < {pipe}", words=words, iterable=True)

    def run(self, script: str) -> int:
        print(os.path.relpath(script), file=self._scripts)
        return int(next(self._statuses))

    def stop(self) -> None:
        """It is waited for, so that its jobs count towards the run's CPU time."""
        self._scripts.close()
        with suppress(CalledProcessError):
            list(self._statuses)
        os.close(self._read)


@contextmanager
def warm_steps(scripts: Path) -> Iterator[None]:
    """For those in the folder ``scripts``. Only on Linux is it safe to fork after imports."""
    cold = snakemake.script.PythonScript
    idle: dict[Any, list[Server]] = defaultdict(list)

    class Warm(cold):  # type: ignore[misc, valid-type]
        versions: ClassVar[dict[Any, Any]] = {}

        def _get_python_version(self) -> Any:
            """Asking activates the environment, which takes conda as long as a fit."""
            if (key := str((self.conda_env, self.env_modules))) not in self.versions:
                self.versions[key] = super()._get_python_version()
            return self.versions[key]

        def _execute_cmd(self, cmd: str, **given: Any) -> Any:
            is_ours = self.is_local and Path(self.local_path).resolve().parent == scripts.resolve()
            if not (is_ours and "fname" in given) or self.container_img or self.shadow_dir:
                return super()._execute_cmd(cmd, **given)
            servers = idle[str((self.conda_env, self.env_modules, self.resources.get("tmpdir")))]
            try:
                server = servers.pop()
            except IndexError:
                server = Server(super()._execute_cmd, given["py_exec"], scripts)
            status = server.run(given["fname"])
            servers.append(server)
            if status:
                raise CalledProcessError(status, self.local_path)

    snakemake.script.PythonScript = Warm if sys.platform == "linux" else cold
    try:
        yield
    finally:
        snakemake.script.PythonScript = cold
        for servers in idle.values():
            for server in servers:
                server.stop()
