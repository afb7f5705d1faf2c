"""`loaderbench check`: rates your own loader as it is, and looks for silent faults."""

import argparse
import shlex
import sys
import time
from pathlib import Path

from loaderbench.analysis.csv_files import write_csv
from loaderbench.analysis.job.loaders import names_of
from loaderbench.analysis.job.page import FILES
from loaderbench.analysis.wording import printable
from loaderbench.commands.check.examination import examine_command, examine_function
from loaderbench.commands.check.results import page_of, row_of
from loaderbench.commands.options import add_config_options, config_from
from loaderbench.errors import UserError
from loaderbench.harness.trial.runner import HarnessError
from loaderbench.model.diagnoses import CheckTask, Diagnosis
from loaderbench.model.ownership import claim_subfolder
from loaderbench.model.paths import RESULTS
from loaderbench.model.plain import Document
from loaderbench.model.protocol import Outcome
from loaderbench.model.records import write_text
from loaderbench.workflow.plan.config import accelerator_of
from loaderbench.workflow.plan.users_paths import function_address
from loaderbench.workflow.plan.users_python import checked_python

BUDGET_S, SHORTEST_S, OUR_OWN_S = 60, 10, 9
MOST_RANKS = 16
FAULT, OUR_FAULT = 1, 3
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
    config, folder = config_from(asked), asked.directory / RESULTS / "check"
    accelerator, subject = accelerator_of(config), asked.function or shlex.join(asked.command)
    try:
        diagnoses, outcome = _examine(asked, config, folder, started)
    except HarnessError as error:
        print(error, file=sys.stderr)
        return OUR_FAULT
    names = names_of([each.site for each in diagnoses if each.site]) or [subject]
    rows = [
        row_of(name, found, outcome, accelerator, folder / LOG)
        for name, found in zip(names, diagnoses, strict=True)
    ]
    page = page_of(subject, rows, diagnoses)
    write_csv(folder / "summary.csv", rows)
    page.write(folder)
    if (first := diagnoses[0]).traceback:
        hint = ""
        if "ModuleNotFoundError" in rows[0].reason and asked.function:
            hint = "\nName the Python that you train with: --config python=PATH"
        raise UserError(f"this went wrong while {first.doing}:\n{printable(first.traceback)}{hint}")
    if rows[0].samples_per_s is None and not page.faults:
        raise UserError(f"{rows[0].reason}. Its output is in {folder / LOG}.")
    print(f"{page.terminal_text()}\nThe report is {folder / 'report.html'}.")
    if page.faults:
        return FAULT
    return OUR_FAULT if page.failure else 0


def _refuse_bad_arguments(asked: argparse.Namespace) -> None:
    if bool(asked.function) == bool(asked.command):
        raise UserError("give your command after --, or else FILE.py:FUNCTION.")
    if not SHORTEST_S <= asked.budget_s <= 86_400:
        raise UserError(f"--budget-s: give from {SHORTEST_S} to 86,400 seconds.")
    if asked.ranks is not None and asked.command:
        raise UserError("--ranks is for a function. A command starts its own, as with torchrun.")
    if asked.ranks is not None and not 1 <= asked.ranks <= MOST_RANKS:
        raise UserError(f"--ranks: give from 1 to {MOST_RANKS}, since all run on this machine.")


def _examine(
    asked: argparse.Namespace, config: Document, folder: Path, started: float
) -> tuple[list[Diagnosis], Outcome]:
    ends = started + asked.budget_s - min(OUR_OWN_S, asked.budget_s / 4)
    task = CheckTask("", folder, ends, asked.budget_s, asked.ranks or 2, asked.command)
    if asked.function:
        task.function = function_address("check", asked.function, [Path.cwd()])
        python = checked_python(config.get("python", "current"), [Path.cwd()])
    claim_subfolder(folder, FILES, LOG)
    write_text(log := folder / LOG, "")
    if asked.command:
        doing = "Running your command up to its first batch, and checking its loaders"
        print(f"{doing} for up to {asked.budget_s:g} s.", file=sys.stderr)
        return examine_command(task, log)
    doing = f"Checking {printable(asked.function)} in {python}"
    print(f"{doing}, for up to {asked.budget_s:g} s.", file=sys.stderr)
    return examine_function(python, task, bool(asked.ranks), log)
