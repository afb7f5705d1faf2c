"""What the Snakefile does outside its rules: planning, and the first and last words of a run."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from snakemake.logging import logger

from loaderbench.datasets.walk import RESULTS_MARKER
from loaderbench.errors import UserError
from loaderbench.plan.config import load_config
from loaderbench.plan.disk import check_disk
from loaderbench.plan.failures import Failures
from loaderbench.plan.locations import SCRIPTS
from loaderbench.plan.outline import Outline
from loaderbench.plan.plan import Plan
from loaderbench.plan.progress import show_progress
from loaderbench.plan.storages import is_users
from loaderbench.platforms import check_platform
from loaderbench.records import canonical, write_record

RESULTS = Path("results")
EXIT_BAD_INPUT = 2
_RULES_ON_STORAGE = ("stage", "probe", "read_alone", "trial", "tune")
_failures = Failures()


def make_plan(config: Mapping[str, Any], workflow: Any) -> tuple[Plan, Outline]:
    try:
        check_platform()
        # Under --directory, PWD still names the folder where the user typed the paths.
        bases = [Path(os.environ.get("PWD") or Path.cwd()), Path.cwd()]
        plan = Plan(load_config(config, bases))
        # A cluster's job plans anew, and removing uploads must work on a full disk.
        if workflow.is_main_process and "remove_uploads" not in sys.argv:
            check_disk(plan)
        show_progress(plan, workflow)
        return plan, Outline(plan)
    except UserError as error:
        _stop(f"loaderbench: {error}")


def _stop(message: str) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    os._exit(EXIT_BAD_INPUT)  # Snakemake would print a traceback for any exception


def begin(plan: Plan, outline: Outline, workflow: Any) -> None:
    """Runs once the envs exist, and only if some job must run."""
    logger.addHandler(_failures)
    jobs = {job.rule.name: job for job in workflow.dag.needrun_jobs()}
    users = {name: spec for name, spec in plan.config.storages.items() if is_users(spec)}
    if users and (needing := [jobs[name] for name in _RULES_ON_STORAGE if name in jobs]):
        # Not a rule: with keep-going, ingestion would go on after that had failed.
        python = Path(needing[0].conda_env.address, "bin", "python")
        command: list[str | Path] = [
            python,
            "-Es",
            SCRIPTS / "check_storages.py",
            "--storages",
            canonical(users),
        ]
        if (check := subprocess.run(command, capture_output=True, text=True)).returncode:
            _stop(check.stderr.strip())
    from loaderbench.process.janitor import claim_folder  # needs Linux, which is now known

    try:
        claim_folder()
    except UserError as error:
        _stop(f"loaderbench: {error}")
    if "aggregate" in jobs:  # the outline is too large for its command line
        write_record(RESULTS / "plan.json", outline.content)
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / RESULTS_MARKER).touch()


def conclude(workflow: Any) -> None:
    if any(job.rule.name == "report" for job in workflow.dag.finished_jobs):
        ranking = (RESULTS / "ranking.txt").read_text(encoding="utf-8")
        print(f"\n{ranking}\nReport: {(RESULTS / 'report.html').resolve()}", flush=True)


def regret() -> None:
    causes = _failures.causes() or ["The cause is above."]
    kept = "What finished is kept, and the same command carries on."
    print(f"loaderbench: the run stopped early. {kept}", *causes, sep="\n  ", file=sys.stderr)
