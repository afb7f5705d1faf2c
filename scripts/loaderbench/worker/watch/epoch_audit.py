"""What one worker notes of its samples in one epoch. Counts bound the work, not the clock."""

import os
import random
import sys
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

PROBED_BATCHES, LABELLED_BATCHES, PROBED_ROWS = 2, 16, 8
FIRST_SAMPLES = 768
SPREAD_SAMPLES = 256  # at the same places in each epoch, so that a large dataset's can be compared


class EpochAudit:
    def __init__(self, fetcher: Any, collate: Any, epoch: int) -> None:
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

    def begin(self, keys: Any) -> None:
        self._keys = _indices(keys) if self._stored and self._is_audited else None
        if self._generators and self.batches < PROBED_BATCHES:
            rows = (self._keys or [])[:PROBED_ROWS]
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
        if self._is_audited and self._printed < FIRST_SAMPLES + SPREAD_SAMPLES:
            notes.prints = self._prints(samples)

    def end(self) -> None:
        if self._probing:  # the dataset has raised, or has ended
            self._probing.restore()
            self._probing = None

    def see_batch(self, batch: Any, notes: Notes) -> None:
        notes.contents = self._contents.count(
            batch,
            labels=self.batches < (LABELLED_BATCHES if self._is_audited else 1),
            pictures=self._epoch < 2 and self.batches < 1,
        )
        self.batches += 1

    def _prints(self, samples: list[Any]) -> list[Printed]:
        keys: Any = self._keys if len(self._keys or ()) == len(samples) else [None] * len(samples)
        prints = []
        for key, sample in zip(keys, samples, strict=True):
            is_spread = self._stride and key is not None and key % self._stride == 0
            if self._printed < FIRST_SAMPLES or is_spread:
                origin = self._stored.origin(key) if self._stored and key is not None else None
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
        return [each.__index__() for each in keys]
    except (AttributeError, TypeError):
        return None
