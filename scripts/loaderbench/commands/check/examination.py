"""Runs the workers of `check` in the user's own surroundings, and collects what they left."""

import json
import math
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from loaderbench.analysis.verdict.comparison import Comparison
from loaderbench.commands.check.ranks import judge_ranks
from loaderbench.harness.process.sandbox import no_sandbox
from loaderbench.harness.trial.runner import Runner
from loaderbench.model.diagnoses import CALLS, RANKS, CheckTask, Diagnosis, Remedy, Share
from loaderbench.model.environment import INHERITED, Environment
from loaderbench.model.plain import from_plain
from loaderbench.model.protocol import Outcome, TimeLimits
from loaderbench.model.records import Status

GRACE_S = 1  # past a worker's own deadline
FEWEST_S_FOR_RANKS = 3
_TRAINS_WITH_RANKS = re.compile(rb"DistributedDataParallel\b|FullyShardedDataParallel\b")


def examine(
    python: str, task: CheckTask, ranks_were_asked: bool, log: Path
) -> tuple[Diagnosis, Outcome]:
    with no_sandbox(Environment(python=python, isolation=INHERITED)) as box:
        task = replace(task, folder=box.folder)

        def run(scenario: str) -> Outcome:
            limits = TimeLimits(task.ends + GRACE_S - time.monotonic(), math.inf)
            return Runner(box, limits, None).run(scenario, task, log)

        def left(kind: Any, name: str) -> Any:
            path = box.folder / f"{name}.json"
            return (
                from_plain(kind, json.loads(box.redact(path.read_text())))
                if path.exists()
                else None
            )

        outcome = run("loaderbench.worker.check.run")
        found: Diagnosis = left(Diagnosis, "diagnosis") or Diagnosis("starting Python")
        if found.speed and outcome.status == Status.FAILED:
            found.has_crashed = True
            found.notes.append(f"The process ended ({outcome.reason}) while {found.doing}.")
            found.unproved = dict.fromkeys(found.unproved, "the process had crashed")
        if task.ranks == 1:
            found.unproved[RANKS] = "--ranks 1 leaves them out"
        elif found.speed and not found.has_torch:
            found.unproved[RANKS] = "this Python has no torch"
        elif (
            found.speed
            and not found.traceback
            and task.ends - time.monotonic() > FEWEST_S_FOR_RANKS
        ):
            ended = run("loaderbench.worker.check.ranks")
            shares = [left(Share, f"rank-{rank}") for rank in range(task.ranks)]
            if all(shares) or any(each and each.error for each in shares):
                script = Path(task.function.rpartition(":")[0]).read_bytes()
                is_distributed = ranks_were_asked or bool(_TRAINS_WITH_RANKS.search(script))
                judge_ranks(found, [each or Share() for each in shares], is_distributed)
            elif ended.status != Status.TIMEOUT:
                found.unproved[RANKS] = "a rank crashed; see the log"
                found.has_crashed = True
        _choose_remedies(found.remedies)
        calls = (box.folder / CALLS).stat().st_size if (box.folder / CALLS).exists() else 0
        times = "once" if calls == 1 else f"{calls} times, over all processes and ranks"
        found.notes.insert(0, f"Your function was called {times}.")
    return found, outcome


def _choose_remedies(remedies: list[Remedy]) -> None:
    """Applies the study's rule for a win. Each ratio is of one round, to the loader as it was."""
    for remedy in remedies:
        if remedy.is_harmless:
            rates = {str(number): ratio for number, ratio in enumerate(remedy.ratios)}
            remedy.helps = Comparison([rates, dict.fromkeys(rates, 1.0)]).beats(0, 1)
