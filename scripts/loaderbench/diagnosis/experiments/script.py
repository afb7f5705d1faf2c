"""Stops a script at its first batch of training, and examines the loaders that it has built."""

import linecache
import os
import pickle
import re
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from loaderbench.diagnosis.examination import BEGUN, DONE, NO_LOADER, TASK, CheckTask, Progress
from loaderbench.diagnosis.experiments.driven import DrivenRecorder
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.experiments.forks import note_written_files
from loaderbench.diagnosis.experiments.function import ON_RANKS, drill_rank
from loaderbench.diagnosis.experiments.run import Examination
from loaderbench.diagnosis.experiments.subject import (
    OutOfTime,
    until,
    variant,
    without_kept_iterator,
)
from loaderbench.diagnosis.inspection.blame import is_users
from loaderbench.diagnosis.inspection.replay import is_cycled
from loaderbench.diagnosis.inspection.samplers import sampling_of
from loaderbench.diagnosis.recording import sites
from loaderbench.diagnosis.recording.parallelism import rank_and_ranks
from loaderbench.diagnosis.recording.recorder import After

MOST_LOADERS, MOST_EVALUATED_BATCHES = 3, 4
FIRST_LOADER = 0.6  # of the time that is left
_EXAMINE = signal.SIGRTMIN + 3  # by which another thread hands its loader to the main one
_PEEK = re.compile(r"next\(\s*iter\(")


class Interceptor(DrivenRecorder):
    def __init__(self) -> None:
        super().__init__(Driver())
        self._task: CheckTask = pickle.loads(Path(os.environ[TASK]).read_bytes())
        self._asked: tuple[Any, bool] | None = None  # the loader, and whether it is cycled
        self._evaluated = 0
        self._has_handler = threading.current_thread() is threading.main_thread()
        if self._has_handler:
            signal.signal(_EXAMINE, lambda *_arguments: self._examine_and_wait())

    def give_up(self, text: str = "") -> None:
        super().give_up(text)
        (self._task.folder / DONE).touch()
        self._wait_for_the_end()

    def _note_step(self, _optimizer: Any) -> None:
        if not self._asked:
            (self._task.folder / NO_LOADER).touch()
            self._wait_for_the_end()

    def note_iterator(self, iterator: Any, result: None, loader: Any) -> None:
        if self._asked:
            super().note_iterator(iterator, result, loader)
        else:
            iterator._loaderbench_loader = loader

    def around_next(self, iterator: Any) -> After:
        """Lets a peek pass, and the few batches of Lightning's sanity check."""
        if self._asked:
            return super().around_next(iterator)
        if torch.utils.data.get_worker_info() or _is_a_peek():
            return None
        self._evaluated += 1
        if not torch.is_grad_enabled() and self._evaluated <= MOST_EVALUATED_BATCHES:
            return None
        self._asked = iterator._loaderbench_loader, is_cycled(iterator)
        if threading.current_thread() is threading.main_thread():
            self._examine_and_wait()
        if not self._has_handler:
            raise RuntimeError("to be checked, a script must import torch in its main thread")
        # Only the main thread has the alarms that bound a probe. A fork could not use CUDA.
        signal.pthread_kill(threading.main_thread().ident or 0, _EXAMINE)
        self._wait_for_the_end()
        return None

    def _examine_and_wait(self) -> None:
        assert self._asked
        try:
            self._examine(*self._asked)
        except Exception:
            self.give_up()
        self._wait_for_the_end()

    def _examine(self, first: Any, is_replayed: bool) -> None:
        task, driver, (rank, ranks) = self._task, self.driver, rank_and_ranks()
        (task.folder / BEGUN).touch()
        ends, serial = time.monotonic() + 0.85 * task.budget_s, sites.building_of(first).serial
        others = [
            each for each in sites.built_loaders() if sites.building_of(each).serial != serial
        ]
        loaders = [first, *others][:MOST_LOADERS]
        note_written_files()
        for loader in loaders if ranks > 1 else ():
            driver.trains, seconds = loader is first or _trains(loader), ON_RANKS * task.budget_s
            with suppress(OutOfTime), until(time.monotonic() + 2 * seconds):
                drill_rank(driver, loader, seconds / len(loaders), own_seed=None)
        if rank:
            return
        waiting = [
            Progress(number, "checking other loaders", sites.site_of(loader))
            for number, loader in enumerate(loaders)
        ]
        for progress in waiting:  # so that one which gets no time is not left out
            Examination(task, driver, progress).report()
        for loader, progress in zip(loaders, waiting, strict=True):
            budget_s = (ends - time.monotonic()) * (1 if loader is loaders[-1] else FIRST_LOADER)
            driver.trains = loader is first or _trains(loader)
            driver.is_cycled, driver.opens_images = loader is first and is_replayed, False
            its_task = replace(task, ends=time.monotonic() + budget_s, budget_s=budget_s)
            built = variant(without_kept_iterator(loader)), 0
            Examination(its_task, driver, progress).run(lambda: built)  # noqa: B023
        (task.folder / DONE).touch()

    def _wait_for_the_end(self) -> None:
        """`check` kills the script, so that none of its own code runs on, unless it was killed."""
        ends = time.monotonic() + 2 * self._task.budget_s + 60
        while time.monotonic() < ends:
            time.sleep(1)
        os._exit(1)


def _trains(loader: Any) -> bool:
    """For a loader other than the one that the script asked first."""
    return sampling_of(loader).is_random and not sites.site_of(loader).is_named_validation


def _is_a_peek() -> bool:
    frames = (frame for frame, _line in traceback.walk_stack(sys._getframe()))
    frame = next((each for each in frames if is_users(each.f_code.co_filename)), None)
    return bool(frame and _PEEK.search(linecache.getline(frame.f_code.co_filename, frame.f_lineno)))
