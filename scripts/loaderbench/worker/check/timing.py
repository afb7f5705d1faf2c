"""Times a loader as it is, for a few seconds."""

import collections
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from loaderbench.model.epoch_time import Arrival
from loaderbench.worker.check.subject import is_data_loader, is_stream, length_of
from loaderbench.worker.inspection.batches import Counter, counter_for, has_images, sample_prints

PRINTED_SAMPLES, COUNTED_BATCHES = 64, 16
FEWEST_ROUNDS = 3  # of one batch from each worker


@dataclass
class Pass:
    """An epoch, or the start of one."""

    started: float = field(default_factory=time.monotonic)
    arrivals: list[tuple[float, int]] = field(default_factory=list)  # with the samples so far
    prints: list[tuple[int, ...]] = field(default_factory=list)
    contents: collections.Counter[str] = field(default_factory=collections.Counter)
    has_images: bool = False
    ended: float | None = None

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


class Timer:
    def __init__(self, loader: Any) -> None:
        self.counter: Counter | None = None
        self._expected, self._contents = None, None
        if "torch" in sys.modules:
            holders = (getattr(loader, name, None) for name in ("collate_fn", "dataset"))
            counting = import_module("loaderbench.worker.inspection.contents")
            self._contents = counting.ContentsCounter(*holders)
        if is_data_loader(loader):
            size = getattr(loader.batch_sampler, "batch_size", None)
            stored = None if is_stream(loader) else length_of(loader.sampler)
            self._expected = min(size, stored or size) if isinstance(size, int) else None

    def run(
        self,
        loader: Iterable[Any],
        noted: Pass,
        is_enough: Callable[[Pass], bool],
        prints: bool = False,
    ) -> Pass:
        """Times one pass into `noted`, which keeps what was seen even if the time runs out."""
        cuda = getattr(sys.modules.get("torch"), "cuda", None)
        for batch in loader:
            if cuda and cuda.is_initialized():  # a batch counts once it is complete
                cuda.synchronize()
            arrived = time.monotonic()
            if self.counter is None or self.counter.path is None:
                self.counter = counter_for(batch, self._expected)
            noted.arrivals.append((arrived, noted.samples + (size := self.counter(batch))))
            if prints and len(noted.prints) < PRINTED_SAMPLES:
                noted.prints += sample_prints(batch, size)
            if prints and (number := len(noted.arrivals)) <= COUNTED_BATCHES:
                noted.has_images |= has_images(batch)
                if self._contents:
                    noted.contents += self._contents.count(batch, True, pictures=number <= 2)
            if is_enough(noted):
                return noted
        noted.ended = time.monotonic()
        return noted
