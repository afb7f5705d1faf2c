"""The process of `check FILE:FUNCTION`. It examines the loader in a fork, and then on ranks."""

import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

from loaderbench.diagnosis import events
from loaderbench.diagnosis.examination import (
    GETS_A_SAMPLER,
    KNOWS_OF_RANKS,
    RANKS,
    TASK,
    CheckTask,
    Progress,
)
from loaderbench.diagnosis.experiments.drills import Drills
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.experiments.run import Examination
from loaderbench.diagnosis.experiments.subject import (
    OutOfTime,
    build,
    import_function,
    inner_of,
    is_stream,
    join_group,
    until,
    without_kept_iterator,
)
from loaderbench.diagnosis.inspection.blame import is_our_error
from loaderbench.diagnosis.recording.journal import journal

ON_RANKS = 0.1  # of the budget
NO_RATE = 9  # the exit code of an examination that gave none
_NEEDS_A_GROUP = ("RANK", "WORLD_SIZE", "process group", "rendezvous")


def main() -> None:
    task, driver = pickle.loads(Path(os.environ.pop(TASK)).read_bytes()), Driver()
    if not find_spec("torch"):
        task.ranks = 0
    else:
        from loaderbench.diagnosis.experiments.driven import DrivenRecorder
        from loaderbench.diagnosis.recording.hooks import attach

        attach(DrivenRecorder(driver))
    sys.exit(examine(task, driver))


def examine(task: CheckTask, driver: Driver) -> int:
    """Returns 0, or the code of a fork that has crashed."""
    codes = _in_forks([partial(_examine_alone, task, driver)])
    if codes == [0] and task.ranks > 1:
        codes = _in_forks([partial(_examine_rank, task, driver, n) for n in range(task.ranks)])
    return next((128 - e if e < 0 else e for e in codes if e not in (0, NO_RATE)), 0)


def _in_forks(works: list[Callable[[], int]]) -> list[int]:
    pids = []
    for work in works:
        if not (pid := os.fork()):
            code = 1
            try:
                code = work()
            except BaseException:
                traceback.print_exc()
            finally:
                journal().flush()
                os._exit(code)
        pids.append(pid)
    return [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in pids]


def _examine_alone(task: CheckTask, driver: Driver) -> int:
    examination = Examination(task, driver, Progress())
    if task.ranks < 2:
        why = "--ranks 1 leaves them out" if task.ranks else "this Python has no torch"
        examination.progress.unproved[RANKS] = why

    def built() -> tuple[Any, float]:
        function = import_function(task.function)
        examination.report("calling your function")
        started = time.monotonic()
        with driver.recording(events.TIMED):  # a generator expression starts its loader at once
            loader = build(function, task.folder)
        return loader, time.monotonic() - started

    def built_as_needed() -> tuple[Any, float]:
        started = time.monotonic()
        examination.report()
        try:
            loader, setup_s = built()
        except (KeyError, ValueError, RuntimeError) as error:
            if not (task.ranks and any(sign in str(error) for sign in _NEEDS_A_GROUP)):
                raise
            join_group(0, 1, task.folder)
            note = "It needs torch.distributed, so it was timed as the only rank."
            examination.progress.notes.append(note)
            loader, setup_s = built()
        if task.ranks > 1:  # they may have faults, so they go before remedies
            examination.remedies_end -= (
                2 * (time.monotonic() - started) + 2 * ON_RANKS * task.budget_s
            )
        if isinstance(loader, cycle) and driver.begun is not None:
            loader, driver.is_cycled = driver.begun, True  # the replay's rate is not the loader's
        return loader, setup_s

    examination.run(built_as_needed)
    return 0 if examination.progress.speed and not examination.progress.traceback else NO_RATE


def _examine_rank(task: CheckTask, driver: Driver, rank: int) -> int:
    try:
        join_group(rank, task.ranks, task.folder)
        knows = task.folder / KNOWS_OF_RANKS  # a file, since the loader's workers may ask
        _note_questions(knows.touch)
        with driver.recording(events.RANKS):
            loader = build(import_function(task.function), task.folder)
        seconds = min((task.ends - time.monotonic()) / 2, ON_RANKS * task.budget_s)
        with suppress(OutOfTime), until(task.ends):
            drill_rank(driver, loader, seconds, own_seed=1 + rank)
        if hasattr(getattr(loader, "sampler", None), "num_replicas"):
            knows.touch()
        inner = inner_of(loader)
        has_lightning = {"lightning", "pytorch_lightning"} & sys.modules.keys()
        if has_lightning and inner is not None and not is_stream(inner):
            (task.folder / GETS_A_SAMPLER).touch()
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        who = "loaderbench's own probe" if is_our_error(error) else "your code"
        said = str(error).strip().rpartition("\n")[2][:200]
        why = f"with {task.ranks} ranks, {who} raised {type(error).__name__}: {said}"
        unproved = {RANKS: f"{why}; --ranks 1 leaves them out"}
        journal().add(Progress(-1, unproved=unproved, has_crashed=is_our_error(error)))
    return 0


def drill_rank(driver: Driver, loader: Any, seconds: float, own_seed: int | None) -> None:
    if (inner := inner_of(loader)) is not None:
        Drills(driver, without_kept_iterator(inner), seconds).ranks(own_seed)
        return
    with driver.recording(events.RANKS):
        ends = time.monotonic() + seconds
        for _batch in driver.epoch(loader):
            if time.monotonic() > ends:
                return


def _note_questions(note: Callable[[], None]) -> None:
    from torch import distributed

    def noting(question: Any) -> Any:
        def ask(*arguments: Any, **options: Any) -> Any:
            asker = sys._getframe(1).f_globals.get("__name__", "")
            if not asker.startswith(("torch.", "loaderbench.")):  # every DataLoader asks
                note()
            return question(*arguments, **options)

        return ask

    for name in ("get_rank", "get_world_size"):
        setattr(distributed, name, noting(getattr(distributed, name)))
