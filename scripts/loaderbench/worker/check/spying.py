"""Runs a variant of a DataLoader whose workers report what they did, in place of their batches."""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from loaderbench.model.watching import States
from loaderbench.worker.check.subject import plain_variant, seed_all
from loaderbench.worker.inspection.batches import counter_for, sample_prints
from loaderbench.worker.inspection.generators import Generators

FEWEST_BATCHES, FEWEST_SAMPLES = 3, 16  # from each worker


@dataclass
class Report:
    """What a worker did for one batch."""

    worker: int
    prints: list[tuple[int, ...]]
    opened: list[str]
    states_before: States
    states: States
    cores: set[int] = field(default_factory=lambda: os.sched_getaffinity(0))

    @property
    def used(self) -> set[str]:
        """The generators that were drawn from or seeded for this batch."""
        return {name for name, state in self.states.items() if state != self.states_before[name]}


@dataclass
class Spied:
    by_worker: list[list[Report]]
    is_whole: bool

    def prints(self, worker: int) -> list[tuple[int, ...]]:
        return [each for report in self.by_worker[worker] for each in report.prints]

    def opened(self, worker: int) -> list[str]:
        return [each for report in self.by_worker[worker] for each in report.opened]


@dataclass
class _Spy:
    """Serves as both worker_init_fn and collate_fn, so that a spawned worker has one copy."""

    init: Any
    collate: Any
    is_batched: bool
    same_seeds: bool
    batch_seed: int | None  # if given, every batch draws the numbers of this seed
    worker: int = 0
    opened: list[str] = field(default_factory=list)

    def start_worker(self, worker: int) -> None:
        from torch.utils.data import get_worker_info

        if self.init:
            self.init(worker)
        if self.same_seeds:
            seed_all()
        self.start(worker, get_worker_info().dataset)
        sys.addaudithook(self._hear)

    def start(self, worker: int, dataset: Any) -> None:
        self.worker, self._generators = worker, Generators(dataset)
        self._before = self._generators.states()
        if self.batch_seed is not None:
            self._move_on(self._before)

    def _move_on(self, states: States) -> None:
        """Reseeds the generators after a batch, so that a dataset which seeds one again
        shows it.
        """
        seed = self.batch_seed
        self._generators.seed(states if seed is None else dict.fromkeys(states, seed))
        self._before = self._generators.states()

    def _hear(self, event: str, arguments: Any) -> None:
        is_file = event == "open" and not isinstance(arguments[0], int)
        if is_file and not str(arguments[0]).endswith((".py", ".pyc", ".so")):
            self.opened.append(str(arguments[0]))

    def __call__(self, samples: Any) -> Report:
        batch = self.collate(samples)
        count = len(samples) if self.is_batched else counter_for(batch, None)(batch)
        opened, self.opened = self.opened, []
        prints = sample_prints(batch, count)
        report = Report(self.worker, prints, opened, self._before, self._generators.states())
        self._move_on(report.states)
        return report


class SpiedLoader:
    """A plain copy of a DataLoader that gives a report in place of each batch."""

    def __init__(
        self, loader: Any, same_seeds: bool = False, batch_seed: int | None = None, **changes: Any
    ) -> None:
        is_batched = loader.batch_sampler is not None
        self._spy = spy = _Spy(
            loader.worker_init_fn, loader.collate_fn, is_batched, same_seeds, batch_seed
        )
        changes |= {"collate_fn": spy, "worker_init_fn": spy.start_worker, "pin_memory": False}
        self._loader = plain_variant(loader, in_order=True, **changes)

    def __iter__(self) -> Iterator[Report]:
        reports = iter(self._loader)  # which draws from torch, and that is not the dataset's doing
        if not self._loader.num_workers:
            self._spy.start(0, self._loader.dataset)
        return reports


def spied_epochs(
    loader: Any,
    workers: int,
    epochs: int,
    more_s: float = 0,
    same_seeds: bool = False,
    **changes: Any,
) -> list[Spied]:
    """Spies on epochs.

    Each is left once every worker has given a little and `more_s` have passed.
    """
    spied = SpiedLoader(loader, same_seeds, num_workers=workers, **changes)
    return [_epoch(spied, max(1, workers), more_s) for _epoch_number in range(epochs)]


def _epoch(loader: SpiedLoader, workers: int, more_s: float) -> Spied:
    found, counts, started = (
        Spied([[] for _ in range(workers)], False),
        [0] * workers,
        time.monotonic(),
    )
    for number, report in enumerate(loader, 1):
        found.by_worker[report.worker].append(report)
        counts[report.worker] += len(report.prints)
        # A worker that has nothing to read never reports, so the count of all batches bounds it.
        has_enough = min(counts) >= FEWEST_SAMPLES or number >= 2 * workers * FEWEST_SAMPLES
        if (
            has_enough
            and number >= FEWEST_BATCHES * workers
            and time.monotonic() - started >= more_s
        ):
            return found
    found.is_whole = True
    return found
