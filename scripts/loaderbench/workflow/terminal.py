"""Keeps the terminal of `loaderbench` short. Snakemake's own log file still gets everything."""

import logging
import os
import sys

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from loaderbench.model.locations import BRIEF
from loaderbench.model.paths import RESULTS

NOTHING_TO_DO = "Nothing to be done"


def is_brief() -> bool:
    return os.environ.get(BRIEF) == str(
        os.getpid()
    )  # and not in a cluster's job, which inherits it


def quieten_snakemake() -> None:
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(_must_be_seen)


def _must_be_seen(record: logging.LogRecord) -> bool:
    """A failed job's cause comes at the end, so its long account is left to the log."""
    text = str(record.msg)
    if getattr(record, "event", None) == LogEvent.JOB_ERROR or "CalledProcessError" in text:
        return False
    return record.levelno >= logging.ERROR or text.startswith(("Creating conda", NOTHING_TO_DO))


def quieten_jobs() -> None:
    """They inherit the descriptor, and write the same to their logs. We keep a copy of it."""
    sys.stdout.flush()
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace")
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)


def print_results() -> None:
    text = (RESULTS / ("answer.txt" if is_brief() else "ranking.txt")).read_text("utf-8")
    print(f"\n{text}Report: {(RESULTS / 'report.html').resolve()}", flush=True)
