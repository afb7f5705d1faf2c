"""Stops a script at its first batch of training, and examines the loaders that it has built."""

import json
import linecache
import os
import re
import signal
import sys
import threading
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from loaderbench.model import faults
from loaderbench.model.diagnoses import BEGUN, DONE, CheckTask
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.protocol import REQUEST, Event
from loaderbench.model.records import write_text
from loaderbench.model.watching import CHECKS
from loaderbench.worker.channel import Channel
from loaderbench.worker.check.forks import note_written_files
from loaderbench.worker.check.ranks import share_of
from loaderbench.worker.check.run import Check
from loaderbench.worker.check.subject import variant
from loaderbench.worker.inspection.blame import is_users
from loaderbench.worker.inspection.replay import is_cycled
from loaderbench.worker.watch import sites
from loaderbench.worker.watch.parallelism import may_share_batches, rank_and_ranks

MOST_LOADERS, MOST_EVALUATED_BATCHES = 3, 4
SHARES, FIRST_LOADER = 0.1, 0.6  # of the budget
_EXAMINE = signal.SIGRTMIN + 3  # by which another thread hands its loader to the main one
_PEEK = re.compile(r"next\(\s*iter\(")


class Interceptor:
    """Listens to the hooks of worker/watch/attach.py."""

    def __init__(self) -> None:
        self._folder, self._evaluated, self.is_off = Path(os.environ[CHECKS]), 0, False
        self._asked: tuple[Any, bool] = None, False  # the loader, and whether it is cycled
        self._has_handler = threading.current_thread() is threading.main_thread()
        if self._has_handler:
            signal.signal(_EXAMINE, lambda *_arguments: self._examine_and_wait())

    def give_up(self) -> None:
        traceback.print_exc()
        Channel(self._folder).send(Event(our_fault=True))
        _wait_for_the_end()

    @staticmethod
    def batch_in(_iterator: Any, result: Any) -> Any:
        return result

    def note_iterator(self, iterator: Any, _result: None, loader: Any) -> None:
        iterator._loaderbench_loader = loader

    def note_length(self, *_arguments: Any) -> None:
        pass

    note_error = around_start = around_stop = note_length

    def around_next(self, iterator: Any) -> None:
        """Lets a peek pass, and the few batches of Lightning's sanity check."""
        if torch.utils.data.get_worker_info() or _is_a_peek():
            return
        self._evaluated += 1
        if not torch.is_grad_enabled() and self._evaluated <= MOST_EVALUATED_BATCHES:
            return
        self.is_off = True
        self._asked = iterator._loaderbench_loader, is_cycled(iterator)
        if threading.current_thread() is threading.main_thread():
            self._examine_and_wait()
        if not self._has_handler:
            raise RuntimeError("to be checked, a script must import torch in its main thread")
        # Only the main thread has the alarms that bound a probe. A fork could not use CUDA.
        signal.pthread_kill(threading.main_thread().ident or 0, _EXAMINE)
        _wait_for_the_end()

    def _examine_and_wait(self) -> None:
        try:
            self._examine(*self._asked)
        except Exception:
            self.give_up()
        _wait_for_the_end()

    def _examine(self, first: Any, is_replayed: bool) -> None:
        task = from_plain(CheckTask, json.loads((self._folder / REQUEST).read_text())["task"])
        (task.folder / BEGUN).touch()
        ends, (rank, ranks) = time.monotonic() + 0.85 * task.budget_s, rank_and_ranks()
        serial = sites.building_of(first).serial
        others = [
            each for each in sites.built_loaders() if sites.building_of(each).serial != serial
        ]
        loaders = [first, *others][:MOST_LOADERS]
        note_written_files()
        if ranks > 1:
            _write_shares(loaders, task, rank, ranks)
        if rank:
            return
        channel = Channel(self._folder)
        for number, loader in enumerate(loaders):  # so that one which gets no time is not left out
            waiting = Check(task, number)
            waiting.found.site, waiting.found.doing = (
                sites.site_of(loader),
                "checking other loaders",
            )
            waiting.save()
        for number, loader in enumerate(loaders):
            left_s, later = ends - time.monotonic(), len(loaders) - number - 1
            budget_s = left_s * (FIRST_LOADER if later else 1)
            check = Check(
                replace(task, ends=time.monotonic() + budget_s, budget_s=budget_s), number
            )
            check.found.site = sites.site_of(loader)
            check.is_under_framework = sites.building_of(loader).is_under_framework
            check.found.findings += [faults.CYCLED.found()] if is_replayed and not number else []
            check.run(channel, lambda: (variant(loader), 0))  # noqa: B023
        (task.folder / DONE).touch()


def _write_shares(loaders: list[Any], task: CheckTask, rank: int, ranks: int) -> None:
    """Rank 0 then waits for the others, whose reading would disturb its timing."""
    seconds, shares = SHARES * task.budget_s, list[Any]()
    for loader in loaders:
        site, share = sites.site_of(loader), share_of(variant(loader), seconds / len(loaders))
        share.is_validation = site.is_named_validation or bool(shares)
        share.may_share_batches = may_share_batches()
        shares.append([site, share])
    write_text(task.folder / f"shares-{rank}.json", to_json({"ranks": ranks, "shares": shares}))
    ends = time.monotonic() + seconds
    while (
        not rank and time.monotonic() < ends and len([*task.folder.glob("shares-*.json")]) < ranks
    ):
        time.sleep(0.05)


def _is_a_peek() -> bool:
    frames = (frame for frame, _line in traceback.walk_stack(sys._getframe()))
    frame = next((each for each in frames if is_users(each.f_code.co_filename)), None)
    return bool(frame and _PEEK.search(linecache.getline(frame.f_code.co_filename, frame.f_lineno)))


def _wait_for_the_end() -> None:
    """The runner kills the script, so that none of its own code runs on."""
    while True:
        time.sleep(60)
