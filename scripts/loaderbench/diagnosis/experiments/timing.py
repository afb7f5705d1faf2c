"""Times a loader as it is, for a few seconds."""

import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from loaderbench.diagnosis.examination import Speed
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.experiments.subject import (
    is_data_loader,
    is_stream,
    length_of,
    tell_epoch,
)
from loaderbench.model.epoch_time import Arrival
from loaderbench.system.limits import is_memory_short

FEWEST_ROUNDS = 3  # of one batch from each worker


@dataclass
class Pass:
    """An epoch, or the start of one. It keeps what was seen even if the time runs out."""

    started: float = field(default_factory=time.monotonic)
    arrivals: list[tuple[float, int]] = field(default_factory=list)  # with the samples so far
    ended: float | None = None

    def run(
        self, batches: Iterable[Any], samples: Callable[[], int], is_enough: Callable[[], bool]
    ) -> None:
        cuda = getattr(sys.modules.get("torch"), "cuda", None)
        for _batch in batches:
            if cuda and cuda.is_initialized():  # a batch counts once it is complete
                cuda.synchronize()
            self.arrivals.append((time.monotonic(), samples()))
            if is_enough():
                return
        self.ended = time.monotonic()

    @property
    def samples(self) -> int:
        return self.arrivals[-1][1] if self.arrivals else 0

    @property
    def elapsed_s(self) -> float:
        return (self.ended or self.arrivals[-1][0]) - self.started

    def steady_window(self, workers: int) -> tuple[Arrival, Arrival] | None:
        """The ends of the whole rounds after the first, since workers finish together."""
        size = max(1, workers)
        if (rounds := len(self.arrivals) // size) < FEWEST_ROUNDS:
            return None
        last = len(self.arrivals) if self.ended else rounds * size
        (opens, before), (closes, after) = self.arrivals[size - 1], self.arrivals[last - 1]
        return (opens - self.started, before), (closes - self.started, after)


class TimedEpochs:
    """Runs whole epochs for a window of time, or else the start of one."""

    def __init__(self, driver: Driver, loader: Any, window_s: float) -> None:
        self._driver, self._loader, self._window_s = driver, loader, window_s
        self._length, self.passes = length_of(loader), list[Pass]()

    def run(self) -> None:
        # Another epoch of an iterator would need another call of the user's function.
        is_iterator = hasattr(self._loader, "__next__")
        while len(self.passes) < 2 or self._windows() < 1:
            tell_epoch(self._loader, len(self.passes))
            self._before = self._driver.samples
            self.passes.append(noted := Pass())
            noted.run(self._driver.epoch(self._loader), self._samples, self._is_enough)
            if not noted.ended or not noted.samples or is_iterator:
                return

    def _samples(self) -> int:
        return self._driver.samples - self._before

    @property
    def _workers(self) -> int:
        return getattr(self._driver.data_loader, "num_workers", 0)

    def _windows(self) -> float:
        """The time since the first batch."""
        return (time.monotonic() - self.passes[0].arrivals[0][0]) / self._window_s

    def _is_enough(self) -> bool:
        """A second window may show the first epoch's end."""
        batches, windows, is_first = (
            len(self.passes[-1].arrivals),
            self._windows(),
            not self.passes[1:],
        )
        if is_first and batches < FEWEST_ROUNDS * max(1, self._workers):
            return False
        ends_soon = is_first and windows * (self._length or 1e18) / batches < 2
        return windows > (2 if ends_soon else 1) or (batches % 256 == 0 and is_memory_short())

    def speed(self, setup_s: float) -> Speed:
        first, size = self.passes[0], self._driver.batch_size
        counted = [each for each in self.passes[1:] if each.ended and each.samples] or [first]
        ends = filter(None, (each.steady_window(self._workers) for each in counted))
        windows = [(later[1] - earlier[1], later[0] - earlier[0]) for earlier, later in ends]
        elapsed_s = sum(each.elapsed_s for each in counted)
        steady = sum(n for n, _ in windows) / sum(s for _, s in windows) if windows else None
        return Speed(
            samples_per_s=sum(each.samples for each in counted) / elapsed_s,
            steady_samples_per_s=steady,
            setup_s=setup_s,
            first_batch_s=setup_s + first.arrivals[0][0] - first.started,
            batch_size=size,
            samples=first.samples if first.ended else self._samples_by_length(size),
            epoch_s=elapsed_s / len(counted) if first.ended else None,
            timed_s=elapsed_s,
            window=(first.started, time.monotonic()),
        )

    def _samples_by_length(self, size: int) -> int | None:
        loader = self._loader
        if is_data_loader(loader) and loader.batch_size:
            return length_of(loader.dataset if is_stream(loader) else loader.sampler)
        return self._length and self._length * size
