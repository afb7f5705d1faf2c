"""The tuned way to read a format that is streamed: several shards at once, ahead of the decoder."""

import multiprocessing
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from torch.utils.data import IterableDataset, get_worker_info

from loaderbench.loaders.by_length import POOL_BATCHES, by_length
from loaderbench.loaders.contract import Batch, LoadSpec
from loaderbench.loaders.data_loader import data_loader
from loaderbench.loaders.tuned_transforms import Stored, TunedPipeline
from loaderbench_runtime.spec import bounded_buffer


def shards_of_rank(shards: Sequence[str], spec: LoadSpec, epoch: int) -> list[str]:
    order = random.Random(f"{spec.seed}/{epoch}").sample(shards, len(shards))
    return order[spec.rank :: spec.ranks]


def own_shards(shards: Sequence[str], spec: LoadSpec, epoch: int) -> list[list[str]]:
    """Deals this worker's share of the epoch's shards to its readers."""
    order = shards_of_rank(shards, spec, epoch)
    if worker := get_worker_info():
        order = order[worker.id :: worker.num_workers]
    readers = min(spec.knobs["readers"], len(order))
    return [order[reader::readers] for reader in range(readers)]


def _interleaved(readers: Sequence[Iterable[Stored]], ahead: int) -> Iterator[Stored]:
    """Reads ahead in fixed turns, so that the order does not depend on timing.

    Turns start short.
    """

    def take(reader: Iterator[Stored], count: int) -> Any:
        return reader, list(islice(reader, count))

    with ThreadPoolExecutor(len(readers)) as pool:
        turns = deque(pool.submit(take, iter(reader), 2) for reader in readers)
        while turns:
            reader, taken = turns.popleft().result()
            if taken:
                count = min(2 * len(taken), 1 + ahead // len(readers))
                turns.append(pool.submit(take, reader, count))
                yield from taken


def _shuffled(stream: Iterator[Stored], size: int, rng: random.Random) -> Iterator[Stored]:
    """The buffer keeps every second sample until it is full, so decoding starts at once."""
    held: list[Stored] = []
    for number, stored in enumerate(stream):
        held.append(stored)
        if number % 2 or len(held) > size:
            yield held.pop(rng.randrange(len(held)))
    yield from rng.sample(held, len(held))


OpenReaders = Callable[[int], Sequence[Iterable[Stored]]]


class _Stream(IterableDataset[Stored]):
    def __init__(self, spec: LoadSpec, open_readers: OpenReaders) -> None:
        self._spec, self._open_readers, self.pipeline = spec, open_readers, TunedPipeline(spec)
        self.epoch = multiprocessing.RawValue("i", 0)  # shared, so that lasting workers see it

    def __iter__(self) -> Iterator[Stored]:
        if not (readers := self._open_readers(epoch := self.epoch.value)):
            return iter(())
        read = _interleaved(readers, min(2 * self._spec.batch_size, self._spec.shuffle_buffer))
        wanted = (stored for stored in read if self._spec.selects(stored[2]))
        rng = random.Random(f"{self._spec.seed}/{epoch}")
        # Shards that are read side by side mix already, and need that much less of a buffer.
        stream = _shuffled(wanted, max(1, self._spec.shuffle_buffer // len(readers)), rng)
        if self._spec.groups_by_length:
            stream = self._by_length(stream, rng)
        return (self.pipeline.from_bytes(*stored) for stored in stream)

    def _by_length(self, stream: Iterator[Stored], rng: random.Random) -> Iterator[Stored]:
        lengths, size = self._spec.lengths, self._spec.batch_size
        batches = max(1, bounded_buffer(POOL_BATCHES * size, self._spec.sample_bytes) // size)
        return by_length(stream, lambda stored: lengths[int(stored[0])], size, rng, batches)


class Streamed:
    """A loader over shards.

    `open_readers` runs in each worker, and gives its readers for an epoch. A worker that is
    spawned gets it as a pickle, so it can be no closure.
    """

    def __init__(self, spec: LoadSpec, open_readers: OpenReaders) -> None:
        self._stream = _Stream(spec, open_readers)
        self._loader = data_loader(self._stream, spec, self._stream.pipeline)

    def epoch(self, index: int) -> Iterable[Batch]:
        self._stream.epoch.value = index
        return iter(self._loader)
