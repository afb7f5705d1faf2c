"""What one worker notes of its samples in one epoch."""

import math
import operator
import os
import random
import sys
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import torch
from torch.utils.data import IterableDataset

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import BatchNotes, BatchProbe, Fingerprint, States, is_audited
from loaderbench.diagnosis.inspection.batches import (
    arrays_in,
    field_fingerprints,
    samples_in,
    values_in,
)
from loaderbench.diagnosis.inspection.contents import ContentsCounter, labels_in
from loaderbench.diagnosis.inspection.epoch_hooks import epoch_values
from loaderbench.diagnosis.inspection.generators import Generators
from loaderbench.diagnosis.inspection.stored import StoredSamples
from loaderbench.diagnosis.inspection.targets import TargetCounter
from loaderbench.diagnosis.recording.tracer import Tracer

PROBED_BATCHES, PROBED_ROWS = 2, 4
FIRST_S, BATCH_S, FETCH_SHARE = 0.006, 0.00002, 0.003  # see _Allowance
IN_A_WORKER = 2  # times as much, since the job's own thread does not pay for it
SURE_SAMPLES, SURE_BATCHES = 96, 12  # of an early epoch, which are looked at whatever it costs
FIRST_SAMPLES, SURELY_TRACED_SAMPLES = 768, 48
TRACING_COST = 0.5  # of a batch's CPU time, at most
SPREAD_SAMPLES = 256  # at the same places in each epoch, so that a large dataset's can be compared


class Depth(Enum):
    WITHIN_ALLOWANCE = auto()  # of time, as a job that trains must be audited
    WHOLE = auto()  # whatever it costs
    KEYS_ONLY = auto()  # no sample is read


class _Allowance:
    """The time that a kind of work may still take. Each batch adds to it."""

    def __init__(self, first_s: float, batch_s: float) -> None:
        self.left_s, self._batch_s = first_s, batch_s

    def earn(self, fetch_s: float) -> None:
        self.left_s += self._batch_s + FETCH_SHARE * fetch_s


class EpochAudit:
    def __init__(
        self, fetcher: Any, collate: Any, epoch: int, is_in_worker: bool, depth: Depth
    ) -> None:
        self._dataset, self._is_batched = fetcher.dataset, fetcher.auto_collation
        self._epoch, self._is_audited = epoch, is_audited(epoch)
        self._contents = ContentsCounter(collate, self._dataset)
        self._stored = (
            None if isinstance(self._dataset, IterableDataset) else StoredSamples(self._dataset)
        )
        self._stride = 0
        if self._is_audited and self._stored and hasattr(type(self._dataset), "__len__"):
            self._stride = len(self._dataset) // SPREAD_SAMPLES | 1
        self._generators = Generators(self._dataset) if self._is_audited else None
        self._keys: list[int] | None = None
        self._targets = TargetCounter()
        self._tracer: Tracer | None = None
        self._traced, self._names = 0, frozenset[str]()
        self._probing: _Probing | None = None
        self.batches = self._fingerprinted = 0
        scale = IN_A_WORKER if is_in_worker else 1
        first_s, batch_s = scale * FIRST_S if epoch < 2 else 0, scale * BATCH_S
        first_s = math.inf if depth is Depth.WHOLE else first_s
        self._tracing = _Allowance(-FIRST_S, batch_s * (1e9 if depth is Depth.WHOLE else 1))
        self._fingerprinting, self._counting = (
            _Allowance(first_s, batch_s),
            _Allowance(first_s, 2 * batch_s),
        )

    def trace(self) -> None:
        """Begins to trace a batch if there is time, which is its last step before the fetch."""
        is_sure = self._epoch == 0 and self._traced < SURELY_TRACED_SAMPLES
        self._tracer = Tracer() if is_sure or self._tracing.left_s > 0 else None

    def begin(self, keys: Any) -> None:
        self._keys = indices_of(keys) if self._stored and self._is_audited else None
        if self._generators and self.batches < PROBED_BATCHES:
            rows = [] if self.batches else (self._keys or [])[:PROBED_ROWS]
            self._probing = _Probing(self._dataset, self._generators, self._stored, rows)

    def see_samples(self, given: Any, notes: BatchNotes) -> None:
        """Comes before the collation, whose padding or mixing is not the dataset's doing."""
        tracing = sys.gettrace() if self._tracer else None
        if tracing:
            sys.settrace(None)
        try:
            self._note_samples(given, notes)
        finally:
            if tracing:
                sys.settrace(tracing)

    def _note_samples(self, given: Any, notes: BatchNotes) -> None:
        if self._probing:
            notes.probe, self._probing = self._probing.end(), None
        notes.keys = self._keys
        if self._is_batched and type(given) is list:
            notes.samples, samples = len(given), given
        else:
            notes.samples = len(self._keys or ()) or samples_in(given)
            samples = [given] if notes.samples == 1 or not self._stored else []
        has_time = self._fingerprinted < SURE_SAMPLES or self._fingerprinting.left_s > 0
        if self._is_audited and has_time and self._fingerprinted < FIRST_SAMPLES + SPREAD_SAMPLES:
            began = time.thread_time()
            notes.fingerprints = self._fingerprints(samples, notes)
            self._fingerprinting.left_s -= time.thread_time() - began
        elif (
            not self._stored
        ):  # a stream's fingerprints are compared by their order, so none may lack
            self._fingerprinted = FIRST_SAMPLES + SPREAD_SAMPLES

    def end(self) -> None:
        if self._tracer:
            self._tracer.stop()
        if self._probing:  # the dataset has raised, or has ended
            self._probing.restore()
            self._probing = None

    def see_batch(self, batch: Any, notes: BatchNotes) -> None:
        is_sure = self._epoch < 2 and self.batches < SURE_BATCHES
        if is_sure or self._counting.left_s > 0:
            began = time.thread_time()
            # Batches 0, 1, 2, 4 and so on, since validation is often sorted by class.
            pictures = self._epoch < 2 and self.batches & (self.batches - 1) == 0
            notes.contents |= self._contents.count(batch, labels=is_sure, pictures=pictures)
            notes.labels = labels_in(batch)
            self._counting.left_s -= 0 if is_sure else time.thread_time() - began
        if self._tracer:
            self._see_trace(self._tracer, batch, notes)
        self._tracing.earn(notes.fetch_s)
        self._counting.earn(notes.fetch_s)
        self._fingerprinting.earn(notes.fetch_s)
        self.batches += 1

    def _see_trace(self, tracer: Tracer, batch: Any, notes: BatchNotes) -> None:
        self._traced += notes.samples
        self._tracing.left_s = -TRACING_COST * notes.cpu_s - FIRST_S
        notes.names = tracer.names() - self._names
        self._names |= notes.names
        notes.swallowed, notes.contents = (
            tracer.handlers.swallowed,
            notes.contents | tracer.attempts(),
        )
        if tracer.is_whole:
            delivered = {counts.DELIVERED_VALUES: values_in(arrays_in(batch))}
            notes.contents |= {**tracer.counts, **delivered, counts.TRACED: notes.samples}

    def _fingerprints(self, samples: list[Any], notes: BatchNotes) -> list[Fingerprint]:
        keys: Any = self._keys if len(self._keys or ()) == len(samples) else [None] * len(samples)
        # In a later epoch, only a sample that may have come before can show a change.
        first = SURE_SAMPLES if self._epoch and self._stride > 1 else FIRST_SAMPLES
        stored, fingerprints = self._stored if self._epoch < 2 else None, []
        for key, sample in zip(keys, samples, strict=True):
            is_spread = self._stride and key is not None and key % self._stride == 0
            if self._fingerprinted < first or is_spread:
                origin = stored.origin(key) if stored and key is not None else None
                target = self._targets.see(sample, is_first=self._epoch == 0)
                fingerprints.append(Fingerprint(key, origin, field_fingerprints(sample), target))
                self._fingerprinted += 1
        notes.contents |= self._targets.take_counts()
        return fingerprints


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

    def end(self) -> BatchProbe:
        self.restore()
        if torch.initial_seed() != self._torch_seed:
            self._reseeded.add("torch")
        rows = self._rows()
        changed = [key[0] for key, was in self._rows_before.items() if rows.get(key, was) != was]
        return BatchProbe(
            self._before,
            self._generators.states(),
            sorted(self._reseeded),
            self._values,
            next(iter(changed), ""),
            sorted(os.sched_getaffinity(0)),
        )


def indices_of(keys: Any) -> list[int] | None:
    """A sampler's keys as numbers, unless they are of another kind."""
    if hasattr(type(keys), "tolist"):
        keys = keys.tolist()
    keys = keys if type(keys) in (list, tuple, range) else [keys]
    try:
        return list(map(operator.index, keys))
    except TypeError:
        return None
