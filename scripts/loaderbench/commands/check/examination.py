"""Runs the workers of `check` in the user's own surroundings, and collects what they left."""

import json
import math
import re
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from loaderbench.commands.check.ranks import judge_ranks, judge_script_s_ranks
from loaderbench.errors import UserError
from loaderbench.harness.process.sandbox import Sandbox, no_sandbox
from loaderbench.harness.trial.runner import Runner
from loaderbench.model.diagnoses import CALLS, LONGEST_START_S, RANKS, CheckTask, Diagnosis, Share
from loaderbench.model.environment import INHERITED, Environment
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.protocol import Outcome, TimeLimits
from loaderbench.model.records import Status

GRACE_S = 1  # past a worker's own deadline
FEWEST_S_FOR_RANKS, SHOWN_LOG_LINES = 3, 15
_TRAINS_WITH_RANKS = re.compile(rb"DistributedDataParallel\b|FullyShardedDataParallel\b")


def examine_function(
    python: str, task: CheckTask, ranks_were_asked: bool, log: Path
) -> tuple[list[Diagnosis], Outcome]:
    with no_sandbox(Environment(python=python, isolation=INHERITED)) as box:
        task = replace(task, folder=box.folder)

        def run(scenario: str) -> Outcome:
            limits = TimeLimits(task.ends + GRACE_S - time.monotonic(), math.inf)
            return Runner(box, limits, None).run(scenario, task, log)

        outcome = run("loaderbench.worker.check.run")
        (found,) = _diagnoses(box, outcome.reason if outcome.status == Status.FAILED else "") or [
            Diagnosis("starting Python")
        ]
        has_time = task.ends - time.monotonic() > FEWEST_S_FOR_RANKS
        if task.ranks == 1:
            found.unproved[RANKS] = "--ranks 1 leaves them out"
        elif found.speed and not found.has_torch:
            found.unproved[RANKS] = "this Python has no torch"
        elif found.speed and not found.traceback and has_time:
            ended = run("loaderbench.worker.check.ranks")
            left = [_left(box, f"rank-{rank}") for rank in range(task.ranks)]
            shares = [from_plain(Share, each or {}) for each in left]
            if all(left) or any(each.error for each in shares):
                script = Path(task.function.rpartition(":")[0]).read_bytes()
                judge_ranks(
                    found, shares, ranks_were_asked or bool(_TRAINS_WITH_RANKS.search(script))
                )
            elif ended.status != Status.TIMEOUT:
                found.unproved[RANKS] = "a rank crashed; see the log"
                found.has_crashed = True
        calls = (box.folder / CALLS).stat().st_size if (box.folder / CALLS).exists() else 0
        times = "once" if calls == 1 else f"{calls} times, over all processes and ranks"
        found.notes.insert(0, f"Your function was called {times}.")
    return [found], outcome


def examine_command(task: CheckTask, log: Path) -> tuple[list[Diagnosis], Outcome]:
    with no_sandbox(Environment(python=sys.executable, isolation=INHERITED), task.command) as box:
        limits = TimeLimits(LONGEST_START_S + 2 * task.budget_s, math.inf)
        outcome = Runner(box, limits, None).run(
            "loaderbench.worker.check.launch", replace(task, folder=box.folder), log
        )
        amiss = box.redact(str(outcome.result or outcome.reason))
        if not (diagnoses := _diagnoses(box, amiss)):
            end = "\n".join(log.read_text().splitlines()[-SHOWN_LOG_LINES:])
            raise UserError(
                f"{amiss or 'rank 0 was not seen'}. Its output is in {log}.\n{end}".strip()
            )
        by_rank = [_left(box, each.stem) for each in sorted(box.folder.glob("shares-*.json"))]
    for found in diagnoses:
        site = json.loads(to_json(found.site))
        shares = [share for rank in by_rank for its, share in rank["shares"] if its == site]
        if not by_rank:
            found.unproved[RANKS] = "your command started only one; give it with your launcher"
        elif len(shares) < by_rank[0]["ranks"]:
            found.unproved[RANKS] = "not every rank asked this loader for a batch on this machine"
        else:
            judge_script_s_ranks(found, [from_plain(Share, each) for each in shares])
    return diagnoses, outcome


def _left(box: Sandbox, name: str) -> Any:
    path = box.folder / f"{name}.json"
    return _redacted(json.loads(path.read_text()), box) if path.exists() else None


def _redacted(value: Any, box: Sandbox) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(each, box) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each, box) for each in value]
    # A single word is a name of ours, or a line of the user's code.
    return box.redact(value) if isinstance(value, str) and " " in value else value


def _diagnoses(box: Sandbox, crash: str) -> list[Diagnosis]:
    files = sorted(box.folder.glob("diagnosis-*.json"))
    diagnoses = [from_plain(Diagnosis, _left(box, each.stem)) for each in files]
    if diagnoses and crash and (last := diagnoses[-1]).speed:
        last.has_crashed = True
        last.notes.append(f"The process ended ({crash}) while {last.doing}.")
        last.unproved = dict.fromkeys(last.unproved, "the process had crashed")
    return diagnoses
