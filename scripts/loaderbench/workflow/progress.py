"""The forecast, and a bar with the time left."""

import logging
import shutil
import sys
import time
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from loaderbench.workflow.forecast import Forecast
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.terminal import NOTHING_TO_DO, is_brief, print_results

INTERVAL_S = 5  # among Snakemake's own messages
PLAIN_LINES = 4  # where the bar cannot be drawn over
BAR_WIDTH = 24


class Progress(logging.Handler):
    """Follows Snakemake's log, since it has no hook for a dry run or a finished job."""

    def __init__(self, plan: Plan, workflow: Any) -> None:
        super().__init__()
        self._plan, self._workflow = plan, workflow
        self._forecast: Forecast | None = None
        self._started = self._shown_at = self._shown_share = 0.0
        self._is_redrawn = is_brief() and sys.stderr.isatty()
        if workflow.is_main_process:
            logger.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO:
            if self._forecast is None:
                self._forecast = Forecast(self._plan, list(self._workflow.dag.needrun_jobs()))
                self._started = self._shown_at = time.monotonic()
            print(self._forecast.opening(), file=sys.stderr)
        elif event == LogEvent.JOB_INFO and self._forecast and not self._workflow.dryrun:
            self._show(self._forecast)
        elif str(record.msg).startswith(NOTHING_TO_DO) and is_brief():
            has_report = any(job.rule.name == "report" for job in self._workflow.dag.jobs)
            if has_report and not self._workflow.dryrun:
                print_results()

    def _show(self, forecast: Forecast) -> None:
        now = time.monotonic()
        share, text = forecast.progress(set(self._workflow.dag.finished_jobs), now - self._started)
        bar = f"[{'#' * round(BAR_WIDTH * share):.<{BAR_WIDTH}}] {text}"
        if self._is_redrawn:
            print(
                f"\r{bar[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", file=sys.stderr
            )
            return
        has_advanced = share - self._shown_share > 1 / (PLAIN_LINES + 1)
        if has_advanced if is_brief() else now - self._shown_at >= INTERVAL_S:
            self._shown_at, self._shown_share = now, share
            print(bar if is_brief() else f"loaderbench: {text}", file=sys.stderr)

    def clear(self) -> None:
        if self._is_redrawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
