"""For `cogstruct run`: one progress bar in place of Snakemake's account of each job."""

import logging
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cogstruct.run.costs import share_of_time

BAR = "{percentage:3.0f}% |{bar:30}| {desc}, {elapsed} so far, about {remaining} left"


class Terminal(logging.Filter):
    """Warnings and errors still show. All else goes to the log alone."""

    def __init__(self) -> None:
        self.logger = logging.getLogger("snakemake.logging")
        self.bar: Any = None
        self.screens = [h for h in self.logger.handlers if h.name == "DefaultStreamHandler"]
        for screen in self.screens:
            screen.addFilter(self)

    def begin(self, jobs: Iterable[Any], log: Path) -> None:
        if not self.screens:  # a logger plugin has the terminal
            return
        log.parent.mkdir(parents=True, exist_ok=True)
        self.logger.addHandler(file := logging.FileHandler(log, "w", encoding="utf-8"))
        file.setFormatter(self.screens[0].formatter)
        file.addFilter(self.screens[0].filters[0])  # Snakemake's own
        self.log = log
        self.left = {j.jobid: share_of_time(j.rule.name, j.wildcards.get("model")) for j in jobs}
        self.n_jobs, is_live = len(self.left), sys.stderr.isatty()
        self.bar = tqdm(
            desc=self._steps(),
            total=sum(self.left.values()),
            bar_format=BAR if is_live else f"{BAR}\n",
            smoothing=0,
            miniters=0,
            mininterval=0.1 if is_live else 60,
        )

    def end(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def filter(self, record: logging.LogRecord) -> bool:
        if self.bar is None:
            return record.levelno >= logging.WARNING or "Nothing to be done" in str(record.msg)
        if (job := getattr(record, "job_id", None)) in self.left:
            share = self.left.pop(job)
            self.bar.set_description_str(self._steps(), refresh=False)
            self.bar.update(share)
        if getattr(record, "event", None) == "job_error":
            logs = ", ".join([*record.__dict__.get("log", ()), str(self.log)])
            self.bar.leave = False
            self.bar.close()
            self.bar.write(
                f"The step {record.__dict__['rule_name']} failed. See {logs}", sys.stderr
            )
            return False
        is_echo = str(record.msg).startswith(("RuleException", "Exiting because"))  # of a failure
        if shown := record.levelno >= logging.WARNING and not is_echo:
            self.bar.clear()
        return shown

    def _steps(self) -> str:
        return f"{self.n_jobs - len(self.left)} of {self.n_jobs} steps"
