"""What one worker notes of its samples in one epoch."""

import operator
import os
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import IterableDataset

from loaderbench.model.watching import Notes, Printed, Probe, States, is_audited
from loaderbench.worker.inspection.batches import counter_for, field_prints
from loaderbench.worker.inspection.contents import ContentsCounter
from loaderbench.worker.inspection.epoch_hooks import epoch_values
from loaderbench.worker.inspection.generators import Generators
from loaderbench.worker.inspection.stored import Stored

PROBED_BATCHES, PROBED_ROWS = 2, 4
FIRST_S, BATCH_S, FETCH_SHARE = 0.006, 0.00002, 0.003  # see _Allowance
IN_A_WORKER = 2  # times as much, since the job's own thread does not pay for it
SURE_SAMPLES, SURE_BATCHES = 96, 12  # of an early epoch, which are looked at whatever it costs
FIRST_SAMPLES = 768
SPREAD_SAMPLES = 256  # at the same places in each epoch, so that a large dataset's can be compared


class _Allowance:
    """The time that a kind of work may still take. Each batch adds to it."""

    def __init__(self, first_s: float, batch_s: float) -> None:
        self.left_s, self._batch_s = first_s, batch_s

    def earn(self, fetch_s: float) -> None:
        self.left_s += self._batch_s + FETCH_SHARE * fetch_s


class EpochAudit:
    def __init__(self, fetcher: Any, collate: Any, epoch: int, is_in_worker: bool) -> None:
        self._dataset, self._is_batched = fetcher.dataset, fetcher.auto_collation
        self._epoch, self._is_audited = epoch, is_audited(epoch)
        self._contents = ContentsCounter(collate, self._dataset)
        self._stored = None if isinstance(self._dataset, IterableDataset) else Stored(self._dataset)
        self._stride = 0
        if self._is_audited and self._stored and hasattr(type(self._dataset), "__len__"):
            self._stride = len(self._dataset) // SPREAD_SAMPLES | 1
        self._generators = Generators(self._dataset) if self._is_audited else None
        self._keys: list[int] | None = None
        self._probing: _Probing | None = None
        self.batches = self._printed = 0
        scale = IN_A_WORKER if is_in_worker else 1
        first_s, batch_s = scale * FIRST_S if epoch < 2 else 0, scale * BATCH_S
        self._printing, self._counting = (
            _Allowance(first_s, batch_s),
            _Allowance(first_s, 2 * batch_s),
        )

    def begin(self, keys: Any) -> None:
        self._keys = _indices(keys) if self._stored and self._is_audited else None
        if self._generators and self.batches < PROBED_BATCHES:
            rows = [] if self.batches else (self._keys or [])[:PROBED_ROWS]
            self._probing = _Probing(self._dataset, self._generators, self._stored, rows)

    def see_samples(self, given: Any, notes: Notes) -> None:
        """Comes before the collation, whose padding or mixing is not the dataset's doing."""
        if self._probing:
            notes.probe, self._probing = self._probing.end(), None
        notes.keys = self._keys
        if self._is_batched and type(given) is list:
            notes.samples, samples = len(given), given
        else:
            notes.samples = len(self._keys or ()) or counter_for(given, None)(given)
            samples = [given] if notes.samples == 1 or not self._stored else []
        has_time = self._printed < SURE_SAMPLES or self._printing.left_s > 0
        if self._is_audited and has_time and self._printed < FIRST_SAMPLES + SPREAD_SAMPLES:
            began = time.thread_time()
            notes.prints = self._prints(samples)
            self._printing.left_s -= time.thread_time() - began
        elif not self._stored:  # a stream's prints are compared by their order, so none may lack
            self._printed = FIRST_SAMPLES + SPREAD_SAMPLES

    def end(self) -> None:
        if self._probing:  # the dataset has raised, or has ended
            self._probing.restore()
            self._probing = None

    def see_batch(self, batch: Any, notes: Notes) -> None:
        is_sure = self._epoch < 2 and self.batches < SURE_BATCHES
        if is_sure or self._counting.left_s > 0:
            began, is_first = time.thread_time(), self._epoch < 2 and not self.batches
            notes.contents = dict(self._contents.count(batch, labels=is_sure, pictures=is_first))
            self._counting.left_s -= 0 if is_sure else time.thread_time() - began
        self._counting.earn(notes.fetch_s)
        self._printing.earn(notes.fetch_s)
        self.batches += 1

    def _prints(self, samples: list[Any]) -> list[Printed]:
        keys: Any = self._keys if len(self._keys or ()) == len(samples) else [None] * len(samples)
        # In a later epoch, only a sample that may have come before can show a change.
        first = SURE_SAMPLES if self._epoch and self._stride else FIRST_SAMPLES
        stored, prints = self._stored if self._epoch < 2 else None, []
        for key, sample in zip(keys, samples, strict=True):
            is_spread = self._stride and key is not None and key % self._stride == 0
            if self._printed < first or is_spread:
                origin = stored.origin(key) if stored and key is not None else None
                prints.append(Printed(key, origin, field_prints(sample)))
                self._printed += 1
        return prints


class _Probing:
    """Looks at a dataset before and after it makes the samples of a batch."""

    def __init__(self, dataset: Any, generators: Generators, stored: Any, rows: list[int]) -> None:
        self._generators, self._values = generators, epoch_values(dataset)
        self._rows: Callable[[], dict[Any, int]] = lambda: stored.rows(rows) if rows else {}
        self._before: States = generators.states()
        self._rows_before, self._torch_seed = self._rows(), torch.initial_seed()
        self._reseeded: set[str] = set()
        modules = {"random": random, "np.random": sys.modules.get("numpy.random")}
        self._seeds = [(each, each.seed) for each in modules.values() if each]
        for name, module in modules.items():
            if module:
                module.seed = self._noting(name, module.seed)  # type: ignore[attr-defined]

    def _noting(self, name: str, seed: Callable[..., None]) -> Callable[..., None]:
        def noting(*arguments: Any, **options: Any) -> None:
            self._reseeded.add(name)
            seed(*arguments, **options)

        return noting

    def restore(self) -> None:
        for module, seed in self._seeds:
            module.seed = seed  # type: ignore[attr-defined]

    def end(self) -> Probe:
        self.restore()
        if torch.initial_seed() != self._torch_seed:
            self._reseeded.add("torch")
        rows = self._rows()
        changed = [key[0] for key, was in self._rows_before.items() if rows.get(key, was) != was]
        return Probe(
            self._before,
            self._generators.states(),
            sorted(self._reseeded),
            self._values,
            next(iter(changed), ""),
            sorted(os.sched_getaffinity(0)),
        )


def _indices(keys: Any) -> list[int] | None:
    """A sampler's keys as numbers, unless they are of another kind."""
    if hasattr(type(keys), "tolist"):
        keys = keys.tolist()
    keys = keys if type(keys) in (list, tuple, range) else [keys]
    try:
        return list(map(operator.index, keys))
    except TypeError:
        return None
