"""The short epochs in which a copy of a DataLoader shows its faults to the detectors."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from loaderbench.diagnosis import events
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.experiments.subject import (
    has_sampler,
    index_sampler,
    is_stream,
    seed_all,
    tell_epoch,
    variant,
)

ASKED_SAMPLES = 12  # in a batch that we fix
FEWEST_SAMPLES, FEWEST_BATCHES = 48, 3  # for each worker of an epoch that is cut short


@dataclass
class _EqualSeeds:
    init: Callable[[int], None] | None

    def __call__(self, worker: int) -> None:
        if self.init:
            self.init(worker)
        seed_all()


class Drills:
    def __init__(self, driver: Driver, loader: Any, whole_s: float) -> None:
        """An epoch may go on for `whole_s`, to be seen whole."""
        self._driver, self._loader, self._whole_s = driver, loader, whole_s

    def workers(self) -> None:
        """With random access, the sampler hands each index to one worker."""
        loader = self._loader
        if is_stream(loader):
            init = _EqualSeeds(loader.worker_init_fn)
            is_whole = self._run(events.ALONE, 1, self._whole_s, num_workers=1, worker_init_fn=init)
            more_s = 2 * self._whole_s * is_whole
            self._run(events.EQUAL_SEEDS, 1, more_s, num_workers=2, worker_init_fn=init)

    def order(self) -> None:
        loader = self._loader
        if not has_sampler(loader):
            self._run(events.UNTOLD, 2, 0, num_workers=min(1, loader.num_workers))
            return
        with self._driver.recording(events.UNTOLD, reads=False):
            copy = variant(loader, num_workers=0)
            is_whole = self._epoch(copy, self._whole_s)
            for _epoch in range(1 if is_whole else 2):
                self._epoch(copy, self._whole_s * is_whole)

    def randomness(self) -> None:
        own = min(2, self._loader.num_workers)
        self._same_samples(events.SAME_SAMPLES, own, epochs=2)
        if own < 2:
            self._same_samples(events.MORE_WORKERS, 2, epochs=1)

    def ranks(self, own_seed: int | None) -> None:
        """This rank's share. With `own_seed`, the ranks have so far had equal seeds."""
        if has_sampler(self._loader):
            with self._driver.recording(events.RANKS, reads=False):
                self._epoch(variant(self._loader, num_workers=0), self._whole_s)
            if own_seed is None:
                self._run(events.RANKS_READING, 1, 0, num_workers=min(1, self._loader.num_workers))
            return
        if own_seed is not None:
            init = _EqualSeeds(self._loader.worker_init_fn)
            self._run(events.RANKS_WITH_EQUAL_SEEDS, 1, 0, num_workers=1, worker_init_fn=init)
            seed_all(own_seed)
        self._run(events.RANKS, 1, self._whole_s)

    def _same_samples(self, experiment: str, workers: int, epochs: int) -> None:
        from loaderbench.diagnosis.inspection.samplers import sampling_of  # which needs torch

        loader = self._loader
        if is_stream(loader):
            self._run(experiment, epochs, 0, num_workers=workers)
            return
        keys = index_sampler(loader)
        keys = chain.from_iterable(keys) if loader.batch_sampler is not None else keys
        keys = list(islice(keys, 2 * ASKED_SAMPLES))
        one, other = keys[:ASKED_SAMPLES], keys[-ASKED_SAMPLES:]
        # Batches go to the workers in turn, so each gets the same, and the first of them twice.
        asked = {"batch_sampler": [e for e in (one, other, one) for _ in range(max(1, workers))]}
        if loader.batch_sampler is None:
            asked = {"sampler": [e for e in one + one for _ in range(max(1, workers))]}
        sampling = replace(sampling_of(loader), kind="fixed")
        self._run(experiment, epochs, 1e9, sampling, num_workers=workers, **asked)

    def _run(
        self, experiment: str, epochs: int, more_s: float, sampling: Any = None, **changes: Any
    ) -> bool:
        copy, is_whole = variant(self._loader, pin_memory=False, in_order=True, **changes), False
        with self._driver.recording(experiment, sampling):
            for number in range(epochs):
                if experiment != events.UNTOLD:
                    tell_epoch(copy, number)
                if "worker_init_fn" in changes:  # a stream may shuffle by the loader's own seed
                    seed_all()
                is_whole = self._epoch(copy, more_s)
        return is_whole

    def _epoch(self, loader: Any, more_s: float) -> bool:
        """Whether it ended. It is left once every worker has given a little, and after `more_s`."""
        workers, began, before = max(1, loader.num_workers), time.monotonic(), self._driver.samples
        for batches, _batch in enumerate(self._driver.epoch(loader), 1):
            has_enough = self._driver.samples - before >= FEWEST_SAMPLES * workers
            if (
                has_enough
                and batches >= FEWEST_BATCHES * workers
                and time.monotonic() > began + more_s
            ):
                return False
        return True
