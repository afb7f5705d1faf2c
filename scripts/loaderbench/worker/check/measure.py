"""The timed epochs, and the faults that they show by themselves."""

import time
from itertools import pairwise
from typing import Any

from loaderbench.model import faults
from loaderbench.model.contents import contents_findings
from loaderbench.model.diagnoses import CONTENTS, LENGTH, MEMORY, Diagnosis, Share, Speed
from loaderbench.model.faults import Finding
from loaderbench.worker.check.hangs import StackDumps, hang_finding
from loaderbench.worker.check.memory import MemoryWatch
from loaderbench.worker.check.subject import (
    OutOfTime,
    inner_of,
    is_data_loader,
    is_stream,
    length_of,
    noting_data_loaders,
    until,
)
from loaderbench.worker.check.timing import FEWEST_ROUNDS, Pass, Timer

HANG_TIMES_LONGEST_WAIT, SHORTEST_HANG_S = 10, 2
SUSPECT_WINDOWS = 3  # for memory that grows, and may yet level off


class Measurement:
    def __init__(self, loader: Any, begun: list[Any], window_s: float) -> None:
        """Takes in `begun` any DataLoader that was started already, as by a generator
        expression.
        """
        self._loader, self._window_s = loader, window_s
        self.timer, self._memory, self._passes = Timer(loader), MemoryWatch(), list[Pass]()
        self._inner, self._begun = [loader] if is_data_loader(loader) else [], begun
        self._length, self._earlier_samples, self._batches = length_of(loader), 0, 0
        self._hang: Finding | None = None

    @property
    def data_loader(self) -> Any:
        """The real DataLoader inside, and not a wrapper that poses as one, as Accelerate's does."""
        found = (each for each in self._inner + self._begun if "dataset" in vars(each))
        return next(found, inner_of(self._loader))

    @property
    def _workers(self) -> int:
        return getattr(self.data_loader, "num_workers", 0)

    def run(self, ends: float, dumps: StackDumps) -> None:
        try:
            with until(ends), noting_data_loaders(self._inner):
                self._run_epochs()
        except OutOfTime as interruption:
            if waited_s := self._hang_s():
                samples = sum(each.samples for each in self._passes)
                self._hang = hang_finding(interruption, dumps, waited_s, samples)
                # Its traceback holds the iterator, whose clean-up would wait for the hung worker.
                self._kept_alive = interruption

    def _hang_s(self) -> float:
        """The time since the last batch, if it is far longer than any wait before it."""
        moments = [moment for each in self._passes for moment, _samples in each.arrivals]
        if not moments:
            return 0
        waits = [later - earlier for earlier, later in pairwise(moments)]
        longest_s = max(waits, default=moments[0] - self._passes[0].started)
        least_s = max(SHORTEST_HANG_S, self._window_s, HANG_TIMES_LONGEST_WAIT * longest_s)
        waited_s = time.monotonic() - moments[-1]
        return waited_s if waited_s > least_s else 0

    def _run_epochs(self) -> None:
        while True:
            self._passes.append(noted := Pass())
            self.timer.run(self._loader, noted, self._is_enough, prints=len(self._passes) == 1)
            self._earlier_samples += noted.samples
            # Another epoch of an iterator would need another call of the user's function.
            is_spent = hasattr(self._loader, "__next__")
            if not noted.ended or not noted.samples or is_spent or self._has_enough_epochs():
                return

    def _spent(self) -> float:
        """The time since the first batch, in windows."""
        return (time.monotonic() - self._passes[0].arrivals[0][0]) / self._window_s

    def _has_enough_epochs(self) -> bool:
        return len(self._passes) > 1 and self._spent() > (
            SUSPECT_WINDOWS if self._memory.is_suspect() else 0.5
        )

    def _is_enough(self, noted: Pass) -> bool:
        """Whether to stop. A second window may show an epoch's end, or that memory levels off."""
        self._batches += 1
        self._memory.read(self._earlier_samples + noted.samples, self._batches)
        batches, spent = len(noted.arrivals), self._spent()
        if batches < FEWEST_ROUNDS * max(1, self._workers) and len(self._passes) == 1:
            return False
        if spent < 1:
            return self._memory.is_running_away() if batches % 8 == 0 else False
        ends_soon = len(self._passes) == 1 and spent * (self._length or 1e18) / batches < 2
        if spent < 2 and ends_soon:
            return False
        return (
            spent > SUSPECT_WINDOWS
            or not self._memory.is_suspect()
            or self._memory.is_running_away()
        )

    def add_to(self, diagnosis: Diagnosis, setup_s: float) -> None:
        if self._hang:
            diagnosis.findings.append(self._hang)
            return
        first = self._passes[0]
        if not first.arrivals:
            diagnosis.traceback = "Your loader gave no batch at all." if first.ended else ""
            return
        whole = [each for each in self._passes if each.ended]
        counted = [each for each in whole[1:] if each.samples] or [first]
        ends = filter(None, (each.steady_window(self._workers) for each in counted))
        windows = [(later[1] - earlier[1], later[0] - earlier[0]) for earlier, later in ends]
        elapsed_s, size = sum(each.elapsed_s for each in counted), first.arrivals[0][1]
        diagnosis.workers = None if self.data_loader is None else self._workers
        diagnosis.speed = Speed(
            samples_per_s=sum(each.samples for each in counted) / elapsed_s,
            steady_samples_per_s=sum(n for n, _ in windows) / sum(s for _, s in windows)
            if windows
            else None,
            setup_s=setup_s,
            first_batch_s=setup_s + first.arrivals[0][0] - first.started,
            batch_size=size,
            counted_by=str(self.timer.counter),
            samples=first.samples if first.ended else self._samples_by_length(size),
            epoch_s=elapsed_s / len(counted) if first.ended else None,
            timed_s=elapsed_s,
        )
        diagnosis.share = Share(
            self._length, len(first.arrivals), first.samples, bool(first.ended), first.prints
        )
        self._judge_length(diagnosis, whole)
        diagnosis.has_images = first.has_images
        if first.contents:
            diagnosis.proved(CONTENTS, *contents_findings(first.contents))
        else:
            diagnosis.unproved[CONTENTS] = "this needs torch"
        if (
            growing := self._memory.findings(diagnosis.dataset.long_list)
        ) or self._memory.has_seen_enough(bool(self._workers)):
            diagnosis.proved(MEMORY, *growing)
        else:
            diagnosis.unproved[MEMORY] = "no process lived for enough batches to show a trend"

    def _samples_by_length(self, size: int) -> int | None:
        loader = self._loader
        if is_data_loader(loader) and loader.batch_size:
            return length_of(loader.dataset if is_stream(loader) else loader.sampler)
        return self._length and self._length * size

    def _judge_length(self, diagnosis: Diagnosis, whole: list[Pass]) -> None:
        first = self._passes[0]
        if any(not each.samples for each in whole):
            diagnosis.proved(LENGTH, faults.EMPTY_AGAIN.found())
        elif self._length is None:
            diagnosis.proved(LENGTH)
        elif whole or len(first.arrivals) > self._length:
            counts_samples = not is_data_loader(self._loader) and self._length == first.samples
            seen = (len(each.arrivals) for each in whole or [first])
            wrong = [count for count in seen if count != self._length and not counts_samples]
            count = f"{'' if whole else 'over '}{wrong[0]:,}" if wrong else ""
            diagnosis.proved(LENGTH)
            if wrong:
                diagnosis.findings.append(
                    faults.WRONG_LENGTH.found(length=self._length, arriving=count)
                )
        else:
            diagnosis.unproved[LENGTH] = "an epoch did not end in the time"
