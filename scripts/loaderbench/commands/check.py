"""`loaderbench check`: rates your own loader as it is, and looks for silent faults.

It exits with 0 if it found no fault, with 1 if it found one, with 2 for bad input or an exception
in your code, and with 3 if a probe ran out of time or crashed. The page says what it could not
prove, such as the length of a stream that did not end.

A command may build up to three DataLoaders, and take 15 minutes to reach its first training batch,
from which the budget counts. A peek with `next(iter(loader))` and Lightning's sanity check are let
through. A function takes no arguments and may return any iterable. Its file is imported, and it is
called once to be timed and once in each of up to 16 ranks. Caches are left as they are, so a
dataset that is larger than your memory may be slower in training.
"""

import argparse
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from loaderbench.analysis.csv_files import csv_text
from loaderbench.commands.options import add_config_options, config_from
from loaderbench.diagnosis import counts
from loaderbench.diagnosis.check import check_command, check_function
from loaderbench.diagnosis.check_page import loader_names, page_of, status_of
from loaderbench.diagnosis.examination import LONGEST_BUDGET_S, CheckTask
from loaderbench.diagnosis.page import FILES
from loaderbench.diagnosis.verdicts import Verdict
from loaderbench.errors import UserError
from loaderbench.harness.process.host import describe_host
from loaderbench.model.columns import Result
from loaderbench.model.consumers import IMAGE_MODELS, ConsumerSpec
from loaderbench.model.environment import INHERITED
from loaderbench.model.ownership import claimed_subfolder
from loaderbench.model.paths import RESULTS
from loaderbench.model.records import Status
from loaderbench.system.scratch import scratch_folder
from loaderbench.system.secrets import shown_command
from loaderbench.system.text import printable
from loaderbench.workflow.plan.config import accelerator_of
from loaderbench.workflow.plan.users_paths import function_address
from loaderbench.workflow.plan.users_python import checked_python

BUDGET_S, SHORTEST_S, OUR_OWN_S = 60, 10, 5
MOST_RANKS = 16
FAULT, NO_PASS = 1, 3
LOG = "check.log"


@dataclass(kw_only=True)
class CheckRow(Result):
    """A row under the header of the study's summary.csv. model/columns.py describes its fields."""

    loader: str
    checked: str
    workers: int | None
    batch_size: int | None = None
    samples_per_s: float | None = None
    steady_samples_per_s: float | None = None
    setup_s: float | None = None
    first_batch_s: float | None = None
    epoch_s: float | None = None
    cpu_cores: float | None = None
    foreign_cores: float | None = None
    peak_rss_bytes: float | None = None
    accelerator: str | None = None
    accelerator_fed: float | None = None
    cores_to_feed: float | None = None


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
    function = asked.function and function_address("check", asked.function, [Path.cwd()])
    python = function and checked_python(config.get("python", "current"), [Path.cwd()])
    with (
        claimed_subfolder(asked.directory / RESULTS / "check", FILES, LOG) as folder,
        scratch_folder() as scratch,
    ):
        task = CheckTask(function or "", Path(scratch), ends, asked.budget_s, asked.ranks or 2)
        if function:
            doing = f"Checking {printable(asked.function)} in {python},"
        else:
            doing = "Running your command up to its first batch, and checking its loaders"
        print(f"{doing} for up to {asked.budget_s:g} s.", file=sys.stderr)
        if function:
            verdicts = check_function(python, task, bool(asked.ranks), folder / LOG)
        else:
            verdicts = check_command(asked.command, task, folder / LOG)
        return _report(asked, verdicts, accelerator, folder)


def _report(
    asked: argparse.Namespace, verdicts: list[Verdict], accelerator: ConsumerSpec, folder: Path
) -> int:
    subject, first = asked.function or shown_command(asked.command).text, verdicts[0].progress
    rows = [
        _row(name, verdict, accelerator, folder / LOG, asked.budget_s)
        for name, verdict in zip(loader_names(subject, verdicts), verdicts, strict=True)
    ]
    model = IMAGE_MODELS.get(accelerator.name, accelerator.name)
    feeds = [
        f"That feeds {e.accelerator_fed:.0%} of {model}." if e.accelerator else "" for e in rows
    ]
    page = page_of(subject, verdicts, feeds, asked.budget_s)
    page.figures["loaders"] = [vars(each) for each in rows]
    where = page.write(folder, {"summary.csv": csv_text("summary", rows)})
    if first.traceback:
        hint = ""
        if "ModuleNotFoundError" in rows[0].reason and asked.function:
            hint = "\nName the Python that you train with: --config python=PATH"
        raise UserError(f"this went wrong while {first.doing}:\n{printable(first.traceback)}{hint}")
    is_ours = first.is_in_an_experiment or (first.has_crashed and "ended" not in first.doing)
    if not first.speed and not page.faults and not is_ours:
        raise UserError(f"{rows[0].reason}. Its output is in {folder / LOG}.")
    print(f"{page.terminal_text()}\n{where}")
    if page.faults:
        return FAULT
    return NO_PASS if page.failure else 0


def _row(
    name: str, verdict: Verdict, accelerator: ConsumerSpec, log: Path, budget_s: float
) -> CheckRow:
    (status, reason), speed = status_of(verdict, budget_s), verdict.progress.speed
    row = CheckRow(
        experiment="check",
        loader=name,
        status=Status(status),
        reason=reason,
        repetitions=1,
        synthetic=False,
        hardware=describe_host().hardware_id,
        isolation=INHERITED,
        log=str(log),
        checked=verdict.progress.checked if speed else "",
        workers=verdict.progress.workers,
    )
    if not speed:
        return row
    vars(row).update({key: value for key, value in vars(speed).items() if hasattr(row, key)})
    row.cpu_cores, row.foreign_cores = verdict.load.job, verdict.load.foreign
    row.peak_rss_bytes = verdict.peak_rss_bytes
    classifies = verdict.timed and verdict.timed.contents[counts.CLASSIFIED]
    if classifies or accelerator.name not in IMAGE_MODELS:
        # Training pays the start of every epoch, which is negligible only in one too long to time.
        rate = (not speed.epoch_s and speed.steady_samples_per_s) or speed.samples_per_s
        wanted = accelerator.batch_size / accelerator.step_s
        row.accelerator, row.accelerator_fed = accelerator.name, min(1, rate / wanted)
        row.cores_to_feed = wanted * verdict.load.job / speed.samples_per_s
    return row


def _refuse_bad_arguments(asked: argparse.Namespace) -> None:
    if bool(asked.function) == bool(asked.command):
        raise UserError("give your command after --, or else FILE.py:FUNCTION.")
    if not SHORTEST_S <= asked.budget_s <= LONGEST_BUDGET_S:
        raise UserError(f"--budget-s: give from {SHORTEST_S} to {LONGEST_BUDGET_S:,} seconds.")
    if asked.ranks is not None and asked.command:
        raise UserError("--ranks is for a function. A command starts its own, as with torchrun.")
    if asked.ranks is not None and not 1 <= asked.ranks <= MOST_RANKS:
        raise UserError(f"--ranks: give from 1 to {MOST_RANKS}, since all run on this machine.")
