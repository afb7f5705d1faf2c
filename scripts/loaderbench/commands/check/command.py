"""`loaderbench check`: rates your own loader as it is, and looks for silent faults."""

import argparse
import sys
import time
from pathlib import Path

from loaderbench.analysis.csv_files import csv_text
from loaderbench.analysis.job.loaders import names_of
from loaderbench.analysis.job.page import FILES
from loaderbench.analysis.wording import printable
from loaderbench.commands.check.examination import examine_command, examine_function
from loaderbench.commands.check.results import page_of, row_of
from loaderbench.commands.options import add_config_options, config_from
from loaderbench.errors import UserError
from loaderbench.harness.trial.runner import HarnessError
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.diagnoses import LONGEST_BUDGET_S, CheckTask, Diagnosis
from loaderbench.model.ownership import claimed_subfolder
from loaderbench.model.paths import RESULTS
from loaderbench.model.protocol import Outcome
from loaderbench.model.records import Status, write_text
from loaderbench.model.secrets import shown_command
from loaderbench.workflow.plan.config import accelerator_of
from loaderbench.workflow.plan.users_paths import function_address
from loaderbench.workflow.plan.users_python import checked_python

BUDGET_S, SHORTEST_S, OUR_OWN_S = 60, 10, 9
MOST_RANKS = 16
FAULT, NO_PASS = 1, 3
LOG = "check.log"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND...\n       %(prog)s [options] FILE.py:FUNCTION"
    add = parser.add_argument
    add("function", nargs="?", metavar="FILE.py:FUNCTION", help="returns your loader")
    add("--ranks", type=int, help="you train with this many; by default, 2 are tried")
    add("--budget-s", type=float, default=BUDGET_S, help=f"it ends within this; default {BUDGET_S}")
    add("--directory", "-d", type=Path, default=Path(), help="write results/check/ under this")
    add_config_options(parser, "python=PATH or accelerator=NAME")


def run(asked: argparse.Namespace) -> int:
    started = time.monotonic()
    _refuse_bad_arguments(asked)
    config = config_from(asked)
    accelerator = accelerator_of(config)
    ends = started + asked.budget_s - min(OUR_OWN_S, asked.budget_s / 4)
    task = CheckTask("", Path(), ends, asked.budget_s, asked.ranks or 2, asked.command)
    python = ""
    if asked.function:
        task.function = function_address("check", asked.function, [Path.cwd()])
        python = checked_python(config.get("python", "current"), [Path.cwd()])
    with claimed_subfolder(asked.directory / RESULTS / "check", FILES, LOG) as folder:
        try:
            diagnoses, outcome = _examine(asked, python, task, folder / LOG)
        except HarnessError as error:
            print(error, file=sys.stderr)
            return NO_PASS
        return _report(asked, diagnoses, outcome, accelerator, folder)


def _report(
    asked: argparse.Namespace,
    diagnoses: list[Diagnosis],
    outcome: Outcome,
    accelerator: ConsumerSpec,
    folder: Path,
) -> int:
    subject = asked.function or shown_command(asked.command).text
    names = names_of([each.site for each in diagnoses if each.site]) or [subject]
    rows = [
        row_of(name, found, outcome, accelerator, folder / LOG, asked.budget_s)
        for name, found in zip(names, diagnoses, strict=True)
    ]
    page = page_of(subject, rows, diagnoses, asked.budget_s)
    where = page.write(folder, {"summary.csv": csv_text("summary", rows)})
    if (first := diagnoses[0]).traceback:
        hint = ""
        if "ModuleNotFoundError" in rows[0].reason and asked.function:
            hint = "\nName the Python that you train with: --config python=PATH"
        raise UserError(f"this went wrong while {first.doing}:\n{printable(first.traceback)}{hint}")
    is_in_a_probe = rows[0].status == Status.TIMEOUT and first.doing.startswith("examining")
    if rows[0].samples_per_s is None and not page.faults and not is_in_a_probe:
        raise UserError(f"{rows[0].reason}. Its output is in {folder / LOG}.")
    print(f"{page.terminal_text()}\n{where}")
    if page.faults:
        return FAULT
    return NO_PASS if page.failure else 0


def _refuse_bad_arguments(asked: argparse.Namespace) -> None:
    if bool(asked.function) == bool(asked.command):
        raise UserError("give your command after --, or else FILE.py:FUNCTION.")
    if not SHORTEST_S <= asked.budget_s <= LONGEST_BUDGET_S:
        raise UserError(f"--budget-s: give from {SHORTEST_S} to {LONGEST_BUDGET_S:,} seconds.")
    if asked.ranks is not None and asked.command:
        raise UserError("--ranks is for a function. A command starts its own, as with torchrun.")
    if asked.ranks is not None and not 1 <= asked.ranks <= MOST_RANKS:
        raise UserError(f"--ranks: give from 1 to {MOST_RANKS}, since all run on this machine.")


def _examine(
    asked: argparse.Namespace, python: str, task: CheckTask, log: Path
) -> tuple[list[Diagnosis], Outcome]:
    write_text(log, "")
    if asked.command:
        doing = "Running your command up to its first batch, and checking its loaders"
        print(f"{doing} for up to {asked.budget_s:g} s.", file=sys.stderr)
        return examine_command(task, log)
    doing = f"Checking {printable(asked.function)} in {python}"
    print(f"{doing}, for up to {asked.budget_s:g} s.", file=sys.stderr)
    return examine_function(python, task, bool(asked.ranks), log)
