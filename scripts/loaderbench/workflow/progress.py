"""Adds the forecast and the time left to Snakemake's own messages."""

import logging
import sys
import time
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from loaderbench.plan.plan import Plan
from loaderbench.workflow.forecast import Forecast

INTERVAL_S = 5


def show_progress(plan: Plan, workflow: Any) -> None:
    """Snakemake has no hook for a dry run or a finished job, but it logs both."""
    if workflow.is_main_process:
        logger.addHandler(_Progress(plan, workflow))


class _Progress(logging.Handler):
    def __init__(self, plan: Plan, workflow: Any) -> None:
        super().__init__()
        self._plan, self._workflow = plan, workflow
        self._forecast: Forecast | None = None
        self._started = self._shown = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        event, now = getattr(record, "event", None), time.monotonic()
        if event == LogEvent.RUN_INFO:
            if self._forecast is None:
                self._forecast = Forecast(self._plan, list(self._workflow.dag.needrun_jobs()))
                self._started = self._shown = now
            print(self._forecast.opening(), file=sys.stderr)
        is_due = now - self._shown >= INTERVAL_S and not self._workflow.dryrun
        if event == LogEvent.JOB_INFO and self._forecast and is_due:
            self._shown, finished = now, set(self._workflow.dag.finished_jobs)
            print(self._forecast.progress(finished, now - self._started), file=sys.stderr)
