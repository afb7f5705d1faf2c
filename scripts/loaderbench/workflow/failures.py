"""Keeps the causes of failed jobs, which scroll away while the other jobs go on."""

import logging
from contextlib import suppress
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent

CAUSES_SHOWN = 5


class Failures(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._logs: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "event", None) == LogEvent.JOB_ERROR:
            self._logs += getattr(record, "log", [])[:1]

    def causes(self) -> list[str]:
        """The distinct last lines of the failed jobs' logs."""
        found: dict[str, str] = {}
        for log in self._logs:
            # A full disk or a kill may leave no log, or an empty one.
            with suppress(OSError, IndexError):
                last = Path(log).read_text("utf-8", "replace").strip().splitlines()[-1]
                found.setdefault(last.removeprefix("loaderbench: "), log)
        return [f"{log}: {cause}" for cause, log in found.items()][:CAUSES_SHOWN]
