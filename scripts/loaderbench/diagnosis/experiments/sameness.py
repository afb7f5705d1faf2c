"""Whether a DataLoader gives the same data with another argument, in later epochs too.

Every batch is made to draw the same random numbers, so that only the argument can make a
difference. Each observation runs in a fork, and so starts from the same dataset.
"""

import multiprocessing
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from loaderbench.diagnosis.experiments.forks import in_a_fork
from loaderbench.diagnosis.experiments.subject import (
    index_sampler,
    is_stream,
    plain_variant,
    seed_all,
)
from loaderbench.diagnosis.inspection.batches import sample_fingerprints, samples_in
from loaderbench.diagnosis.inspection.epoch_hooks import epoch_setters, unknown_epoch_hook
from loaderbench.diagnosis.inspection.generators import Generators
from loaderbench.diagnosis.inspection.open_files import file_positions, moved_file

EPOCHS, BATCH_SIZE, FEWEST_BATCHES = 3, 4, 8
LONGEST_EPOCH_S = 1.5  # of a stream, which other workers share out differently
CHANGES = "the data changes under it"

Fingerprints = list[tuple[int, ...]]


@dataclass
class Observation:
    epochs: list[Fingerprints] = field(default_factory=list)
    are_whole: bool = True
    moved_file: str = ""  # one that the main process holds open, and whose position workers moved
    error: str = ""


@dataclass
class _Seeding:
    """Seeds every generator before each batch, and gives its fingerprints in its place.

    It serves as both worker_init_fn and collate_fn, so that a spawned worker has one copy.
    """

    init: Any
    collate: Any
    is_batched: bool
    seed: int

    def start_worker(self, worker: int) -> None:
        if self.init:
            self.init(worker)
        self.start(sys.modules["torch.utils.data"].get_worker_info().dataset)

    def start(self, dataset: Any) -> None:
        self._generators = Generators(dataset)
        self._generators.seed(self.seed)

    def __call__(self, samples: Any) -> Fingerprints:
        batch = self.collate(samples)
        self._generators.seed(self.seed)
        count = len(samples) if self.is_batched else samples_in(batch)
        return sample_fingerprints(batch, count)


class Sameness:
    def __init__(self, loader: Any) -> None:
        self._loader, self._asked = loader, _few_batches(loader)

    def objection_to(self, key: str, value: Any, base: dict[str, Any]) -> str:
        """Why the argument must not be advised. `base` are those that were advised before it."""
        whole = is_stream(self._loader) and key == "num_workers"
        if key == "persistent_workers" and (hook := unknown_epoch_hook(self._loader.dataset)):
            return f"they would miss what the dataset's {hook} does"
        changed, usual = self._observe(base | {key: value}, whole), self._observe(base, whole)
        if error := changed.error or usual.error:
            return f"comparing the data failed with {error}"
        if changed.moved_file and key == "num_workers":
            return f"they would share the position in the open file {changed.moved_file}"
        if whole:
            return _objection_for_a_stream(usual, self._observe(base, True, seed=1), changed)
        if changed.epochs != usual.epochs:
            is_repeatable = self._observe(base).epochs == usual.epochs
            return CHANGES if is_repeatable else "the data is random in a way that hides a change"
        has_shown_an_effect = any(each != usual.epochs[0] for each in usual.epochs)
        if key == "persistent_workers" and epoch_setters(self._loader) and not has_shown_an_effect:
            return "they would miss the dataset's set_epoch"
        return ""

    def _observe(self, changes: dict[str, Any], whole: bool = False, seed: int = 0) -> Observation:
        loader = self._loader
        seeding = _Seeding(
            loader.worker_init_fn, loader.collate_fn, loader.batch_sampler is not None, seed
        )
        changes = (
            self._asked | changes | {"collate_fn": seeding, "worker_init_fn": seeding.start_worker}
        )
        seeded = plain_variant(loader, in_order=True, pin_memory=False, **changes)
        return in_a_fork(lambda: self._observed(seeded, whole)) or Observation(error="a crash")

    def _observed(self, seeded: Any, whole: bool) -> Observation:
        if numpy := sys.modules.get("numpy"):  # so that default_rng() without a seed repeats too
            numpy.random.bit_generator.randbits = random.getrandbits
        found, positions = Observation(), file_positions()
        most = None if whole or self._asked else max(FEWEST_BATCHES, 2 * self._loader.num_workers)
        try:
            for epoch in range(EPOCHS):
                for set_epoch in epoch_setters(self._loader):
                    set_epoch(epoch)
                seed_all(epoch)
                found.epochs.append(fingerprints := [])
                ends = time.monotonic() + LONGEST_EPOCH_S
                batches = iter(seeded)  # which draws from torch
                if not seeded.num_workers:
                    seeded.collate_fn.start(seeded.dataset)
                for of_a_batch in islice(batches, most):
                    fingerprints += of_a_batch
                    found.moved_file = found.moved_file or moved_file(positions)
                    if whole and time.monotonic() > ends:
                        return Observation(are_whole=False, moved_file=found.moved_file)
        except Exception as error:
            found.error = type(error).__name__
        finally:
            for worker in multiprocessing.active_children():
                worker.terminate()
        return found


def _few_batches(loader: Any) -> dict[str, Any]:
    """A sampler that asks for the same samples in every epoch. A stream has none."""
    if is_stream(loader):
        return {}
    count = max(FEWEST_BATCHES, 2 * loader.num_workers)
    if loader.batch_sampler is None:
        return {"sampler": list(islice(loader.sampler, count))}
    indices = list(islice(chain.from_iterable(index_sampler(loader)), count * BATCH_SIZE))
    starts = range(0, len(indices), BATCH_SIZE)
    return {"batch_sampler": [indices[start : start + BATCH_SIZE] for start in starts]}


def _objection_for_a_stream(usual: Observation, reseeded: Observation, changed: Observation) -> str:
    """Compares whole epochs by the fields that are not random, since their order changes."""
    if not (usual.are_whole and reseeded.are_whole and changed.are_whole):
        return "an epoch is too long to see that the same samples come"
    for one, other, new in zip(usual.epochs, reseeded.epochs, changed.epochs, strict=True):
        fields = range(min(map(len, (*one, *other, *new)), default=0))
        fixed = [n for n in fields if _counted(one, [n]) == _counted(other, [n])]
        if len(_counted(one, fixed)) < 2:
            return "the data is random in a way that hides a change"
        if _counted(one, fixed) != _counted(new, fixed):
            return CHANGES
    return ""


def _counted(fingerprints: Fingerprints, fields: list[int]) -> Counter[tuple[int, ...]]:
    return Counter(tuple(each[n] for n in fields) for each in fingerprints)
