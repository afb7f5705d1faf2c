"""`loaderbench check`: rates your own loader as it is, and looks for silent faults."""

import argparse
import sys
import time
from pathlib import Path

from loaderbench.analysis.wording import printable
from loaderbench.commands.check.examination import examine
from loaderbench.commands.check.results import row_of, terminal_text, write_results
from loaderbench.commands.options import add_config_options, config_from
from loaderbench.errors import UserError
from loaderbench.harness.trial.runner import HarnessError
from loaderbench.model.diagnoses import CheckTask
from loaderbench.model.ownership import claim_subfolder
from loaderbench.model.paths import RESULTS
from loaderbench.model.records import write_text
from loaderbench.workflow.plan.config import accelerator_of
from loaderbench.workflow.plan.users_paths import function_address
from loaderbench.workflow.plan.users_python import checked_python

BUDGET_S, SHORTEST_S, OUR_OWN_S = 60, 10, 9
MOST_RANKS = 16
FAULT, OUR_FAULT = 1, 3
LOG = "check.log"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("function", metavar="FILE.py:FUNCTION", help="takes no arguments, and returns your loader")
    add("--ranks", type=int, help="you train with this many; by default, 2 are tried")
    add("--budget-s", type=float, default=BUDGET_S, help=f"it ends within this; default {BUDGET_S}")
    add("--directory", "-d", type=Path, default=Path(), help="write results/check/ under this")
    add_config_options(parser, "python=PATH or accelerator=NAME")


def run(asked: argparse.Namespace) -> int:
    started = time.monotonic()
    if not SHORTEST_S <= asked.budget_s <= 86_400:
        raise UserError(f"--budget-s: give from {SHORTEST_S} to 86,400 seconds.")
    if asked.ranks is not None and not 1 <= asked.ranks <= MOST_RANKS:
        raise UserError(f"--ranks: give from 1 to {MOST_RANKS}, since all run on this machine.")
    config, folder = config_from(asked), asked.directory / RESULTS / "check"
    function = function_address("check", asked.function, [Path.cwd()])
    python, accelerator = (
        checked_python(config.get("python", "current"), [Path.cwd()]),
        accelerator_of(config),
    )
    try:
        claim_subfolder(folder, ("summary.csv", "report.html"), LOG)
        write_text(log := folder / LOG, "")
    except OSError as error:
        raise UserError(f"cannot write in {folder}: {error.strerror}. Use --directory.") from error
    print(
        f"Checking {printable(asked.function)} in {python}, for up to {asked.budget_s:g} s.",
        file=sys.stderr,
    )
    ends = started + asked.budget_s - min(OUR_OWN_S, asked.budget_s / 4)
    task = CheckTask(function, folder, ends, asked.budget_s, asked.ranks or 2)
    try:
        found, outcome = examine(python, task, bool(asked.ranks), log)
    except HarnessError as error:
        print(error, file=sys.stderr)
        return OUR_FAULT
    row = row_of(asked.function, found, outcome, accelerator, log)
    write_results(row, found, folder)
    if found.traceback:
        hint = ""
        if "ModuleNotFoundError" in row.reason:
            hint = "\nName the Python that you train with: --config python=PATH"
        raise UserError(f"this went wrong while {found.doing}:\n{printable(found.traceback)}{hint}")
    if row.samples_per_s is None and not found.faults:
        raise UserError(f"{row.reason}. Its output is in {log}.")
    print(f"{terminal_text(row, found)}\nThe report is {folder / 'report.html'}.")
    if found.faults:
        return FAULT
    return OUR_FAULT if found.has_crashed else 0
