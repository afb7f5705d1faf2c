"""`loaderbench watch`: runs a training job unchanged, and reports what it waited for and got."""

import argparse
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from loaderbench.analysis.job.page import FILES
from loaderbench.commands.watch.job import Job
from loaderbench.commands.watch.observer import Observer
from loaderbench.commands.watch.results import CONSUMER_FILE, write_results
from loaderbench.errors import UserError
from loaderbench.harness.process.scratch import scratch_folder
from loaderbench.model.locations import attaching_variables
from loaderbench.model.ownership import claim_subfolder
from loaderbench.model.paths import RESULTS
from loaderbench.model.records import write_text
from loaderbench.model.watching import APPLIES_FASTER, JOURNALS

INTERVAL_S = 0.25
LOG = "watch.log"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND..."
    add = parser.add_argument
    add("--faster", action="store_true", help="apply faster() to its loaders, and give the gain")
    add("--max-seconds", type=float, metavar="S", help="end the job after so long")
    add("--max-steps", type=int, metavar="N", help="end it after so many batches of training")
    add("--directory", "-d", type=Path, default=Path(), help="write results/watch/ under this")


def run(asked: argparse.Namespace) -> int:
    if not asked.command:
        raise UserError("give your command after --, as in: watch -- python train.py")
    for option, limit in (("--max-seconds", asked.max_seconds), ("--max-steps", asked.max_steps)):
        if limit is not None and not limit > 0:
            raise UserError(f"{option}: give a number above 0.")
    folder = asked.directory / RESULTS / "watch"
    claim_subfolder(folder, (*FILES, CONSUMER_FILE), LOG)
    with scratch_folder() as journals:
        observer = Observer(Path(journals), asked.max_steps)
        variables = attaching_variables() | {JOURNALS: journals}
        job = Job(asked.command, variables | ({APPLIES_FASTER: "1"} if asked.faster else {}))
        code = _follow(job, observer, asked.max_seconds)
    try:
        write_text(folder / LOG, "\n".join(observer.tally.troubles))
        has_ended_well = not code and not job.was_stopped
        page = write_results(observer, asked.command, asked.faster, has_ended_well, folder)
        text = f"\n{page.terminal_text()}\nThe report is {folder / 'report.html'}."
    except Exception:  # the job's own exit code must still come through
        text = f"loaderbench could not make its report:\n{traceback.format_exc()}"
    with suppress(OSError):  # the terminal may be gone
        print(text, file=sys.stderr)
    return 0 if job.was_stopped else code


def _follow(job: Job, observer: Observer, most_s: float | None) -> int:
    tally, is_observing = observer.tally, True
    while True:
        code = job.exit_code(INTERVAL_S)
        try:
            if is_observing:
                observer.update()
        except Exception:
            is_observing = False
            tally.troubles.append(traceback.format_exc())
        if code is not None:
            return code
        if tally.has_reached_limit or (most_s and time.monotonic() - tally.origin > most_s):
            is_observing = False  # how it then ends is our doing
            job.stop()
