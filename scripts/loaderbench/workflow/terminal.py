"""Keeps the terminal of `loaderbench` short. Snakemake's own log file still gets everything."""

import logging
import os
import sys
import threading
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from loaderbench.model.locations import BRIEF
from loaderbench.model.paths import RESULTS

NOTHING_TO_DO = "Nothing to be done"
_WORTH_SEEING = (NOTHING_TO_DO, "Creating conda", "on user request")
_OF_A_FAILURE = ("CalledProcessError", "a job execution failed", "did not complete successfully")


def is_brief() -> bool:
    """Whether our command asked for a short terminal. A cluster's job has another process id."""
    return os.environ.get(BRIEF) == str(os.getpid())


def quieten_snakemake(workflow: Any) -> None:
    def is_shown(record: logging.LogRecord) -> bool:
        """Whether to show a message.

        While the Snakefile is read, it is unknown if any job will run.
        """
        if "shared filesystem usage" in str(record.msg):
            return False
        return workflow.execution_settings is None or workflow.dryrun or _must_be_seen(record)

    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(is_shown)


def _must_be_seen(record: logging.LogRecord) -> bool:
    """A failed job's cause comes at the end, so its long account is left to the log."""
    text = str(record.msg)
    if getattr(record, "event", None) == LogEvent.JOB_ERROR or any(map(text.count, _OF_A_FAILURE)):
        return False
    return record.levelno >= logging.ERROR or any(map(text.count, _WORTH_SEEING))


def quieten_jobs() -> None:
    """Hides the jobs' standard output, which their logs have too, and keeps a copy for
    ourselves.
    """
    sys.stdout.flush()
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace")
    heard, said = os.pipe()
    os.dup2(said, 1)
    os.close(said)
    threading.Thread(target=_pass_on_our_errors, args=[heard], daemon=True).start()


def _pass_on_our_errors(descriptor: int) -> None:
    """Shows the jobs' own error lines, since no log can hold them on a full disk."""
    with open(descriptor, errors="replace") as lines:
        for line in lines:
            if line.startswith("loaderbench: "):
                print(line, end="", file=sys.stderr)


def print_results() -> None:
    said = RESULTS / ("answer.txt" if is_brief() else "ranking.txt")
    text = said.read_text("utf-8") if said.exists() else ""  # an earlier release wrote no answer
    print(f"\n{text}Report: {(RESULTS / 'report.html').resolve()}", flush=True)
