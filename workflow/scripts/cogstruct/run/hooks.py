"""What Snakemake has no public hook for: a results folder that keeps its own records and lock.

As a module, the workflow shares its Snakemake with the caller's rules, and leaves those alone.
"""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill
from typing import Any

from cogstruct.errors import InputError
from cogstruct.run.job import plain_errors, tell
from cogstruct.run.outdir import claim_outdir, set_aside
from cogstruct.run.plan import Plan
from cogstruct.run.records import is_current
from cogstruct.run.terminal import Terminal
from cogstruct.run.warm import warm_steps
from cogstruct.run.words import PROGRESS_BAR

PAGE = "report.html"
USUAL_RATE = 100, 1  # Snakemake's default limit: jobs, and seconds
NEW_DATA = {"study.npz", "ontology.npz", "stacks"}  # older saved models may not match these


def attach(workflow: Any, plan: Plan, scripts: Path) -> None:
    """Call this before the rules are defined."""
    if workflow.modifier.modify_path(PAGE, "output") != PAGE:
        raise InputError("The module takes no prefix. Give it an outdir in its config instead.")
    if not workflow.is_main_process:
        return
    execute, modifier = workflow.execute, workflow.modifier

    terminal: Terminal | None = None

    def own(jobs: Any) -> list[Any]:
        return [job for job in jobs if job.rule in modifier.rules and job.output]

    def rerun_what_is_not_current() -> None:
        for job in own(workflow.dag.jobs):
            if not workflow.dag.needrun(job) and not is_current(job):
                workflow.dag.forcefiles.update(job.output)
        workflow.async_run(workflow.dag.update_needrun())

    def lift_rate_limit() -> None:
        """To keep to it, Snakemake polls each second, and once more for every job that has run."""
        limit = workflow.scheduling_settings.max_jobs_per_timespan
        if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == USUAL_RATE:
            workflow.scheduling_settings.max_jobs_per_timespan = None

    def begin() -> None:
        if not (jobs := own(workflow.dag.needrun_jobs())):
            return
        with plain_errors():
            locks.append(claim_outdir(plan))
        is_new = any(Path(job.output[-1]).name in NEW_DATA for job in jobs)
        for message in set_aside(plan) if is_new else ():
            tell(message)
        if terminal:
            terminal.begin(workflow.dag.needrun_jobs(), plan.outdir / "logs/snakemake.log")

    def end() -> None:
        """Only a report that this run asked for is sure to be current."""
        findings = plan.outdir / "work/findings.txt"
        if findings.exists() and any(j.output[0].endswith(PAGE) for j in own(workflow.dag.jobs)):
            width = min(get_terminal_size().columns, 100)
            lines = findings.read_text(encoding="utf-8").splitlines()
            tell("\n" + "\n".join(fill(line, width, subsequent_indent="  ") for line in lines))
            tell(f"\nThe report is at {plan.outdir.resolve() / PAGE}")

    def execute_with_hooks(*arguments: Any, **options: Any) -> None:
        nonlocal terminal
        if modifier.is_main_snakefile():
            # Snakemake's lock outlives a kill. The results folder has one that does not.
            workflow.execution_settings.lock = False
            workflow.dag_settings.force_incomplete = True
            workflow._build_dag = _then(workflow._build_dag, lift_rate_limit)
        workflow._build_dag = _then(workflow._build_dag, rerun_what_is_not_current)
        workflow._onstart = _then(workflow._onstart, begin)
        if os.environ.pop(PROGRESS_BAR, "") and not workflow.output_settings.dryrun:
            terminal = Terminal()
        try:
            with nullcontext() if workflow.execution_settings.debug else warm_steps(scripts):
                execute(*arguments, **options)
        finally:
            if terminal:
                terminal.end()
        if not (workflow.dryrun or workflow.remote_execution_settings.immediate_submit):
            end()

    locks: list[Any] = []
    workflow.execute = execute_with_hooks


def _then(first: Callable[..., Any], second: Callable[[], None]) -> Callable[..., None]:
    def both(*arguments: Any) -> None:
        first(*arguments)
        second()

    return both
