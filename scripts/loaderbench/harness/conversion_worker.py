"""Runs the worker that writes a part of a conversion, in its format's env."""

import math
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from loaderbench.harness.trial.runner import open_runner
from loaderbench.model.environment import Environment
from loaderbench.model.protocol import Counters, Outcome, TimeLimits
from loaderbench.model.records import Status
from loaderbench.model.writes import ConvertTask
from loaderbench.sources.conversion.staging import BAR


def run_worker(
    env: Environment, stall_s: float, task: ConvertTask, log: Path, at_marks: Callable[[], Counters]
) -> str:
    """Returns why it failed, if it did."""
    with (
        open_runner(env, TimeLimits(math.inf, stall_s), fork=False) as runner,
        tqdm(desc="Written and verified", disable=bool(task.shards), delay=1, **BAR) as bar,
    ):

        def show(so_far: Outcome) -> None:
            bar.update(sum(size for _wait, size in so_far.batches) // 2)  # each is reported twice
            so_far.batches.clear()

        outcome = runner.run("loaderbench.worker.convert", task, log, at_marks, show)
    return "" if outcome.status == Status.OK else outcome.reason
