"""The scenario of `check`: looks for faults in the user's loader, times it, and tries changes."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import cycle
from typing import Any

from loaderbench.model import faults
from loaderbench.model.diagnoses import (
    LENGTH,
    NO_TIME,
    ORDER,
    RANDOMNESS,
    WORKERS,
    CheckTask,
    Diagnosis,
)
from loaderbench.model.faults import Finding
from loaderbench.model.plain import to_json
from loaderbench.model.records import write_text
from loaderbench.worker.channel import Channel
from loaderbench.worker.check.forks import in_a_fork, note_written_files
from loaderbench.worker.check.hangs import StackDumps
from loaderbench.worker.check.measure import Measurement
from loaderbench.worker.check.order import has_sampler, order_findings, share_by_sampler
from loaderbench.worker.check.profile import DECODING, seconds_a_sample
from loaderbench.worker.check.randomness import randomness_findings
from loaderbench.worker.check.remedies import Trials
from loaderbench.worker.check.sameness import Sameness
from loaderbench.worker.check.streams import stream_findings
from loaderbench.worker.check.subject import (
    OutOfTime,
    build,
    import_function,
    inner_of,
    is_stream,
    join_group,
    noting_data_loaders,
    until,
    variant,
    without_kept_iterator,
)
from loaderbench.worker.check.timing import Timer
from loaderbench.worker.inspection.blame import is_our_error, users_traceback

# Shares of the budget.
WINDOW, A_STEP, PROFILE, SAMPLER, WHOLE_STREAM, RANKS_OWN = 0.12, 0.2, 0.03, 0.05, 0.08, 0.1
FAULTS_FIRST = 0.6  # of the time that is left, so that a loader which hangs is still seen to


def run(task: CheckTask, channel: Channel) -> None:
    check = Check(task)
    check.run(channel, check.build)


class Check:
    """The examination of one loader."""

    def __init__(self, task: CheckTask, number: int = 0) -> None:
        self._task, self._file = task, task.folder / f"diagnosis-{number}.json"
        self._ends = self._speed_ends = task.ends
        self.found = Diagnosis(has_torch=bool(find_spec("torch")), first_mark=2 * number)
        self._is_changed_in_place = self._may_add_workers = False
        self.is_under_framework = False
        self._begun: list[Any] = []  # DataLoaders that were started while the loader was built

    def run(self, channel: Channel, build: Callable[[], tuple[Any, float]]) -> None:
        """`build` gives the loader, and the seconds that it took to set up."""
        try:
            dumps = StackDumps()
            self._loader, setup_s = build()
            note_written_files()
            self._look_before_timing()
            self._time_it(channel, dumps, setup_s)
        except (Exception, SystemExit) as error:
            self.found.traceback = users_traceback(error)
        self.save()
        if self.found.speed and not self.found.traceback:
            self.examine()

    def save(self) -> None:
        write_text(self._file, to_json(self.found))

    def _begin(self, doing: str) -> None:
        self.found.doing = doing
        self.save()

    def build(self) -> tuple[Any, float]:
        """Builds the loader with the user's function."""
        task, started = self._task, time.monotonic()
        self._begin("importing your file")
        try:
            built = self._built()
        except (KeyError, ValueError, RuntimeError) as error:
            signs = ("RANK", "WORLD_SIZE", "process group", "rendezvous")
            if not (self.found.has_torch and any(sign in str(error) for sign in signs)):
                raise
            join_group(0, 1, task.folder)
            self.found.notes.append("It needs torch.distributed, so it was timed as the only rank.")
            built = self._built()
        if task.ranks > 1 and self.found.has_torch:
            # They start anew after this worker, and may have faults, so they go before remedies.
            self._speed_ends -= 2 * (time.monotonic() - started) + RANKS_OWN * task.budget_s
        return built

    def _built(self) -> tuple[Any, float]:
        function = import_function(self._task.function)
        self._begin("calling your function")
        started = time.monotonic()
        with noting_data_loaders(self._begun):
            loader = build(function, self._task.folder)
        if isinstance(loader, cycle) and self._begun:  # the rate of the replay is not the loader's
            loader = self._begun.pop()
            self.found.findings.append(faults.CYCLED.found())
        return loader, time.monotonic() - started

    def _look_before_timing(self) -> None:
        """Looks for faults in a fork, so that the timed loader is as the user built it."""
        if (inner := inner_of(self._loader)) is None:
            return
        with self._step("what the dataset stores", A_STEP / 2):
            self._examine_what_is_stored(inner)
        if without_kept_iterator(inner) is not inner:  # a fork would take its workers' batches
            return

        def look() -> tuple[Diagnosis, bool]:
            self._ends -= (1 - FAULTS_FIRST) * (self._ends - time.monotonic())
            self._look_for_faults(inner)
            return self.found, self._may_add_workers

        self.found, self._may_add_workers = in_a_fork(look) or (self.found, False)

    def _time_it(self, channel: Channel, dumps: StackDumps, setup_s: float) -> None:
        task, loader = self._task, self._loader
        self._begin("reading from your loader")
        begun = self._begun[-1:] if hasattr(loader, "__next__") else []
        self._measurement = Measurement(loader, begun, WINDOW * task.budget_s)
        channel.mark()
        self._measurement.run(task.ends - 0.5, dumps)
        channel.mark()
        self._measurement.add_to(self.found, setup_s)

    def _examine_what_is_stored(self, inner: Any) -> None:
        from loaderbench.worker.check.in_place import in_place_findings  # these need torch
        from loaderbench.worker.inspection.stored import dataset_facts

        self.found.dataset, findings = dataset_facts(inner.dataset), in_place_findings(inner)
        self.found.findings += findings
        self._is_changed_in_place = bool(findings)

    @contextmanager
    def _step(self, what: str, share: float = 1) -> Iterator[None]:
        """Runs one probe.

        If it fails or runs out of time, its point stays unproved and the rest go on.
        """
        why = ""
        self._begin(f"examining {what}")
        note_written_files()
        try:
            with until(min(self._ends, time.monotonic() + share * self._task.budget_s)):
                yield
        except OutOfTime:
            why = NO_TIME
        except Exception as error:
            traceback.print_exc()
            name = type(error).__name__
            if is_our_error(error):
                why = f"loaderbench's own probe failed with {name}; see the log"
                self.found.has_crashed = True
            else:
                why = f"with other DataLoader arguments, your code raised {name}; see the log"
            self.found.is_incomplete = True
        if why and what in self.found.unproved:
            self.found.unproved[what] = why
        elif why:
            self.found.notes.append(f"Not found out: {what} ({why}).")
        self.save()

    def examine(self) -> None:
        found, inner = self.found, self._measurement.data_loader
        inner = inner if inner is None else without_kept_iterator(inner)
        if has_sampler(inner):
            with self._step("the sampler's length", A_STEP):
                self._count_the_sampler(inner)
        self._look_for_faults(inner)
        if inner is None:
            return
        self._ends = self._speed_ends
        with self._step("where the time goes", A_STEP):
            found.sample_s = seconds_a_sample(inner, PROFILE * self._task.budget_s)
        assert found.speed
        may_add_workers = (
            self._may_add_workers and not {WORKERS, RANDOMNESS} & found.unproved.keys()
        )
        with self._step("what would help"):
            Trials(Timer(inner), Sameness(inner), found.speed, found.remedies).run(
                inner, may_add_workers, DECODING in found.sample_s, self._ends
            )

    def _look_for_faults(self, inner: Any) -> None:
        """Runs each probe that has not yet had its time."""
        found, loader = self.found, inner if inner is None else variant(inner, pin_memory=False)
        if inner is None:
            why = "it has no DataLoader to look into"
            found.unproved |= dict.fromkeys((WORKERS, RANDOMNESS), why)
        if self._is_changed_in_place:
            found.unproved[RANDOMNESS] = "the samples change in place"
        probes = self._examine_workers, self._examine_order, self._examine_randomness
        for what, probe in zip((WORKERS, ORDER, RANDOMNESS), probes, strict=True):
            if found.unproved.get(what) == NO_TIME:
                with self._step(what):
                    found.proved(what, *probe(loader))

    def _count_the_sampler(self, inner: Any) -> None:
        found, share = self.found, share_by_sampler(inner, SAMPLER * self._task.budget_s)
        if share.length != found.share.length:  # its wrapper gives other batches
            return
        found.share = share
        if share.is_whole and share.length is not None and LENGTH in found.unproved:
            found.proved(LENGTH)
            if share.batches != share.length:
                found.findings.append(
                    faults.WRONG_LENGTH.found(length=share.length, arriving=f"{share.batches:,}")
                )

    def _examine_workers(self, loader: Any) -> list[Finding]:
        # With random access, the sampler hands each index to one worker.
        whole_s = WHOLE_STREAM * self._task.budget_s
        findings = stream_findings(loader, whole_s) if is_stream(loader) else []
        if loader.num_workers > 1:
            findings += Sameness(loader).shared_file_findings()
        self._may_add_workers = not findings
        return findings + Sameness(loader).missed_epoch_findings()

    def _examine_order(self, loader: Any) -> list[Finding]:
        findings, self.found.shuffles = order_findings(self._loader, loader)
        if not self.found.shuffles:
            self.found.notes.append("The order is the same in every epoch, as for validation.")
        # A framework calls set_epoch itself.
        is_called = self.is_under_framework or "accelerate" in type(self._loader).__module__
        return [] if is_called else findings

    def _examine_randomness(self, loader: Any) -> list[Finding]:
        findings, draws_apart = randomness_findings(loader, self.found.shuffles)
        self._may_add_workers &= draws_apart
        return findings
