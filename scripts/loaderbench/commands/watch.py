"""`loaderbench watch`: runs a training job unchanged, and reports what it waited for and got.

The job needs Python 3.10 and torch 2.0 or later, and must not be started with `-E`, `-I` or `-S`.
Its output, signals and exit code pass through. At a limit it gets SIGTERM, is killed ten seconds
later, and `watch` exits with 0. While another `watch` works in the folder, this one writes to
`results/watch-2/`. Reports show `[hidden]` for each value in your command, unless that is a small
number, a switch or an existing file.

It sees up to 64 loaders, and counts up to 20 million indices for each rank. It audits the first
four epochs and then those whose number is a power of two, up to twelve. After a worker's first 96
samples and 12 batches the audit keeps to a small share of the time, so it can miss a rare fault. It
does not see what your loop then does to a batch.
"""

import argparse
import os
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from loaderbench.diagnosis.events import APPLIES_FASTER, OUR_ERROR, SHARED_JOURNALS, Trouble
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.job_process import JobProcess, attaching_variables
from loaderbench.diagnosis.page import FILES
from loaderbench.diagnosis.watch_page import CONSUMER_FILE, LOG, results_of
from loaderbench.errors import UserError
from loaderbench.model.ownership import claimed_subfolder
from loaderbench.model.paths import RESULTS
from loaderbench.system.limits import usable_memory
from loaderbench.system.scratch import scratch_folder
from loaderbench.system.secrets import secrets_of, without_secrets

INTERVAL_S = 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND..."
    add = parser.add_argument
    add("--faster", action="store_true", help="apply faster() to its loaders, and give the gain")
    add(
        "--cache-gb",
        type=float,
        default=0,
        metavar="N",
        help="give faster() a cache of N gigabytes",
    )
    add("--max-seconds", type=float, metavar="S", help="end the job after so long")
    add("--max-steps", type=int, metavar="N", help="end it after so many batches of training")
    add("--directory", "-d", type=Path, default=Path(), help="write results/watch/ under this")


def run(asked: argparse.Namespace) -> int:
    if not asked.command:
        raise UserError("give your command after --, as in: watch -- python train.py")
    for option, limit in (("--max-seconds", asked.max_seconds), ("--max-steps", asked.max_steps)):
        if limit is not None and not limit > 0:
            raise UserError(f"{option}: give a number above 0.")
    if asked.cache_gb and not asked.faster:
        raise UserError("--cache-gb needs --faster.")
    if not 0 <= asked.cache_gb <= (memory_gb := usable_memory() / 1e9):
        raise UserError(f"--cache-gb: give a number from 0 to {memory_gb:.0f}, the memory here.")
    wanted = asked.directory / RESULTS / "watch"
    claim = partial(claimed_subfolder, wanted, (*FILES, CONSUMER_FILE), LOG)
    shared = wanted.with_name(".watch-journals").resolve()
    with ExitStack() as claimed, scratch_folder() as journals:
        folder = claimed.enter_context(claim())
        observer = Observer(Path(journals), asked.max_steps, asked.faster, shared)
        variables = attaching_variables(Path(journals)) | {SHARED_JOURNALS: str(shared)}
        variables[APPLIES_FASTER] = str(asked.cache_gb) if asked.faster else ""
        job = JobProcess(asked.command, variables)
        code = _follow(job, observer, asked.max_seconds)
        try:
            if observer.nodes.has_others:  # another node's `watch` may have taken the usual folder
                claimed.close()
                _await_other_nodes(observer, job)
            if observer.nodes.are_reported_elsewhere:
                text = "loaderbench watch: the node of rank 0 reports on all nodes."
            else:
                folder = claimed.enter_context(claim()) if observer.nodes.has_others else folder
                text = _report(observer, asked, not code and not job.was_stopped, folder)
        except Exception:  # the job's own exit code must still come through
            text = f"loaderbench could not make its report:\n{traceback.format_exc()}"
        observer.nodes.clean_up()
    with suppress(OSError):  # the terminal may be gone
        print(text, file=sys.stderr)
    return 0 if job.was_stopped else code


def _await_other_nodes(observer: Observer, job: JobProcess) -> None:
    for is_last in (False,) * 8 + (True,) if not job.was_stopped else ():
        time.sleep(INTERVAL_S)
        observer.update(has_ended=is_last)


def _report(
    observer: Observer, asked: argparse.Namespace, has_ended_well: bool, folder: Path
) -> str:
    """Writes the results, and gives the text for the terminal even if the disk is full."""
    page, files = results_of(
        observer, asked.command, asked.cache_gb if asked.faster else None, has_ended_well, folder
    )
    log = "\n".join(each.traceback or f"{each.reason}\n" for each in observer.tally.troubles)
    files[LOG] = without_secrets(log, secrets_of(asked.command, os.environ))
    return f"\n{page.terminal_text()}\n{page.write(folder, files)}"


def _follow(job: JobProcess, observer: Observer, most_s: float | None) -> int:
    tally, is_observing = observer.tally, True
    while True:
        code = job.exit_code(INTERVAL_S)
        try:
            if is_observing:
                observer.update()
        except Exception as error:
            is_observing, reason = False, OUR_ERROR
            if isinstance(error, OSError):
                reason = f"its journal in TMPDIR could not be read ({error.strerror})"
            tally.troubles.append(Trouble(time.monotonic(), reason, traceback.format_exc()))
        if code is not None:
            return code
        if tally.has_reached_limit or (most_s and time.monotonic() - tally.origin > most_s):
            is_observing = False  # how it then ends is our doing
            job.stop()
