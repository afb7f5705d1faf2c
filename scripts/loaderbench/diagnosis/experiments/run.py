"""The examination of one loader: the drills for its faults, its timing, and the changes to try."""

import copy
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from loaderbench.diagnosis.events import TIMED
from loaderbench.diagnosis.examination import (
    NO_TIME,
    ORDER,
    RANDOMNESS,
    WORKERS,
    CheckTask,
    Progress,
)
from loaderbench.diagnosis.experiments.drills import Drills
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.experiments.forks import in_a_fork, note_written_files
from loaderbench.diagnosis.experiments.remedies import Trials
from loaderbench.diagnosis.experiments.subject import (
    OutOfTime,
    inner_of,
    until,
    without_kept_iterator,
)
from loaderbench.diagnosis.experiments.timing import TimedEpochs
from loaderbench.diagnosis.inspection.blame import is_our_error, users_traceback
from loaderbench.diagnosis.recording.journal import journal

WINDOW, WHOLE_EPOCH = 0.12, 0.06  # shares of the budget
FAULTS_FIRST = 0.5  # of the time that is left, so that a loader which hangs is still seen to


class Examination:
    def __init__(self, task: CheckTask, driver: Driver, progress: Progress) -> None:
        self._task, self._driver, self.progress = task, driver, progress
        self._ends = self.remedies_end = task.ends

    def report(self, doing: str = "") -> None:
        self.progress.doing, self.progress.moment = doing or self.progress.doing, time.monotonic()
        journal().add(copy.deepcopy(self.progress))
        journal().flush()

    def run(self, build: Callable[[], tuple[Any, float]]) -> None:
        """`build` gives the loader, and the seconds that it took to set up."""
        progress, inner = self.progress, None
        try:
            loader, setup_s = build()
            note_written_files()
            self._drill_in_a_fork(inner_of(loader))
            progress, inner = self.progress, self._time(loader, setup_s)
        except (Exception, SystemExit) as error:
            self.progress.traceback = users_traceback(error)
        if progress.speed and inner is None:
            why = "it has no DataLoader to look into"
            progress.unproved |= dict.fromkeys((WORKERS, RANDOMNESS, ORDER), why)
        elif progress.speed and inner is not None:
            progress.workers, inner = inner.num_workers, without_kept_iterator(inner)
            self._drill(inner)
            may_add_workers = not {WORKERS, RANDOMNESS} & progress.unproved.keys()
            self._ends, opens_images = self.remedies_end, self._driver.opens_images
            with self.step("what would help"):
                trials = Trials(inner, progress.speed, progress.remedies)
                trials.run(may_add_workers, opens_images, self._ends)
        self.report()

    def _drill_in_a_fork(self, inner: Any) -> None:
        """Faults come before speed, and the fork leaves the loader as the user built it."""
        if inner is None or without_kept_iterator(inner) is not inner:
            return  # a fork would take the batches of workers that are running

        def drill() -> Progress:
            self._ends -= (1 - FAULTS_FIRST) * (self._ends - time.monotonic())
            self._drill(inner)
            return self.progress

        self.progress = in_a_fork(drill) or self.progress

    def _drill(self, inner: Any) -> None:
        """Runs each drill that has not yet had its time."""
        drills = Drills(self._driver, inner, WHOLE_EPOCH * self._task.budget_s)
        kinds = {WORKERS: drills.workers, RANDOMNESS: drills.randomness, ORDER: drills.order}
        for what, drill in kinds.items():
            if self.progress.unproved.get(what) == NO_TIME:
                with self.step(what):
                    drill()
                    del self.progress.unproved[what]

    def _time(self, loader: Any, setup_s: float) -> Any:
        """Returns the DataLoader that made the batches, if there is one."""
        self.report("reading from your loader")
        timed = TimedEpochs(self._driver, loader, WINDOW * self._task.budget_s)
        with self._driver.recording(TIMED):
            try:
                with until(self._task.ends - 0.5):
                    timed.run()
            except OutOfTime as interruption:
                # Its traceback holds the iterator, whose clean-up would wait for a hung worker.
                self._kept_alive = interruption
        if timed.passes and timed.passes[0].arrivals:
            self.progress.speed = timed.speed(setup_s)
        elif timed.passes and timed.passes[0].ended:
            self.progress.traceback = "Your loader gave no batch at all."
        self.report()
        return inner_of(loader) if self._driver.data_loader is None else self._driver.data_loader

    @contextmanager
    def step(self, what: str) -> Iterator[None]:
        """If it fails or runs out of time, its point stays unproved and the rest go on."""
        progress, why = self.progress, NO_TIME
        progress.is_in_an_experiment = True
        self.report(f"examining {what}")
        note_written_files()
        try:
            with suppress(OutOfTime), until(self._ends):
                yield
                why = ""
        except Exception as error:
            traceback.print_exc()
            progress.is_incomplete, name = True, type(error).__name__
            progress.has_crashed |= is_our_error(error)
            why = f"with other DataLoader arguments, your code raised {name}; see the log"
            if is_our_error(error):
                why = f"loaderbench's own probe failed with {name}; see the log"
        if why and what in progress.unproved:
            progress.unproved[what] = why
        elif why:
            progress.notes.append(f"Not found out: {what} ({why}).")
        progress.is_in_an_experiment = False
        self.report()
