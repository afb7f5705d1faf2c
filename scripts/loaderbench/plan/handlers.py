"""What the Snakefile does outside its rules: planning, and the first and last words of a run."""

import os
import platform
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loaderbench.datasets.walk import RESULTS_MARKER
from loaderbench.errors import UserError
from loaderbench.plan.config import load_config
from loaderbench.plan.disk import check_disk
from loaderbench.plan.plan import Plan
from loaderbench.records import write_record

RESULTS = Path("results")
EXIT_BAD_INPUT = 2


def make_plan(config: Mapping[str, Any]) -> Plan:
    try:
        if sys.platform != "linux":
            raise UserError(f"it runs on Linux only, and this is {platform.system()}.")
        # Under --directory, PWD still names the folder where the user typed the paths.
        bases = [Path(os.environ.get("PWD") or Path.cwd()), Path.cwd()]
        plan = Plan(load_config(config, bases))
        check_disk(plan)
        return plan
    except UserError as error:
        print(f"loaderbench: {error}", file=sys.stderr, flush=True)
        os._exit(EXIT_BAD_INPUT)  # Snakemake would print a traceback for any exception


def begin(plan: Plan) -> None:
    """The outline is too large for a command line, so aggregation reads it from a file."""
    write_record(RESULTS / "plan.json", plan.outline())
    (RESULTS / RESULTS_MARKER).touch()


def conclude() -> None:
    ranking, report = RESULTS / "ranking.txt", RESULTS / "report.html"
    if ranking.exists() and report.exists():
        print(f"\n{ranking.read_text(encoding='utf-8')}\nReport: {report.resolve()}", flush=True)
