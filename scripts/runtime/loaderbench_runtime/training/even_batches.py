"""Turns a library's batches into just the number and the sizes that each rank should get.

A library that streams gives whole shards to each worker and rank, so its ranks end at different
steps and a plain DistributedDataParallel loop hangs. Here a rank that runs out is sent samples
by those that have more, and only what is still lacking at the very end is repeated.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from torch import distributed

from loaderbench_runtime.batches import Batch, BatchForm
from loaderbench_runtime.collation import joined

Sample = tuple[int, Any, Any]  # id, sample, target


class EpochLengthError(RuntimeError):
    """The library gave too few samples, too many, or some twice."""


class DeliveredIds:
    """Finds samples that come twice in an epoch, as when a shard was copied over another."""

    def __init__(self, samples: int, ranks: int) -> None:
        self._is_seen = np.zeros(samples, np.uint8)
        self._repeats, self._most_repeats = 0, ranks - 1  # by which a library evens its ranks out

    def noting(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            ids = list(set(batch.ids))
            self._repeats += len(batch.ids) - len(ids) + int(self._is_seen[ids].sum())
            self._is_seen[ids] = 1
            self._require(self._repeats)
            yield batch

    def compare_with_other_ranks(self, group: Any) -> None:
        counts = of_all_ranks(int(np.count_nonzero(self._is_seen)), group)
        anywhere = torch.from_numpy(np.packbits(self._is_seen))
        distributed.all_reduce(anywhere, distributed.ReduceOp.BOR, group)
        self._require(sum(counts) - np.count_nonzero(np.unpackbits(anywhere.numpy())))

    def _require(self, repeats: Any) -> None:
        if repeats > self._most_repeats:
            raise EpochLengthError(
                "Samples came twice in this epoch, so others are missing. Was one of the "
                "dataset's files copied over another?"
            )


class SampleBuffer:
    """The samples that the library has delivered and the training loop has not yet got."""

    def __init__(
        self, batches: Iterator[Batch], form: BatchForm, held: Sequence[Sample] = ()
    ) -> None:
        self._batches, self._form = batches, form
        self._whole: Batch | None = None  # if it holds just one batch, which is not yet split
        self._samples = list(held)

    def __len__(self) -> int:
        return len(self._whole.ids if self._whole else self._samples)

    @property
    def samples(self) -> list[Sample]:
        if self._whole:
            self._samples, self._whole = list(zip(*self._whole, strict=True)), None
        return self._samples

    def fill(self, count: int) -> int:
        while len(self) < count and (batch := next(self._batches, None)) is not None:
            if len(self):
                self.samples.extend(zip(*batch, strict=True))
            else:
                self._whole = batch
        return len(self)

    def take(self, count: int) -> Batch:
        if (whole := self._whole) and len(self) == count:
            self._whole = None
            return whole
        taken, self.samples[:count] = self.samples[:count], []
        return batch_of(taken, self._form)


def batch_of(samples: Sequence[Sample], form: BatchForm) -> Batch:
    ids, tensors, targets = map(list, zip(*samples, strict=True))
    return Batch(ids, joined([each.to(tensors[0].device) for each in tensors], form), targets)


def even_batches(
    buffer: SampleBuffer,
    shares: Sequence[int],
    rank: int,
    size: int,
    repeats: int,
    group: Any,
    ids: DeliveredIds | None = None,
) -> Iterator[Batch]:
    """Yields a rank's batches. `shares` are the ranks' samples, with `repeats` past the dataset.

    Without a `group` to exchange over, the library's own shares must be these already.
    """
    left, steps = shares[rank], max(1, math.ceil(min(shares) / size))
    for step in range(steps):
        # The last exchange covers all that is left, since some ranks may have one batch more.
        wanted = left if step == steps - 1 else size
        lacking = max(0, wanted - buffer.fill(wanted))
        lacking = _exchange(buffer, wanted, rank, group) if group else lacking
        if lacking > (repeats if group and step == steps - 1 else 0):
            raise EpochLengthError("The library ended the epoch early. Is the dataset complete?")
        if lacking:
            offered = cycle(_offered(buffer.samples[:lacking], group))
            buffer.samples.extend(islice(offered, wanted - len(buffer)))
        if ids and group and step == steps - 1:
            ids.compare_with_other_ranks(group)
        for start in range(0, wanted, size):
            yield buffer.take(min(size, wanted - start))
        left -= wanted
    if buffer.fill(1):
        raise EpochLengthError("The library gave more samples than the dataset has.")


def _exchange(buffer: SampleBuffer, wanted: int, rank: int, group: Any) -> int:
    """Returns how many samples all ranks together still lack."""
    lacking = of_all_ranks(max(0, wanted - len(buffer)), group)
    if not any(lacking):
        return 0
    spare = of_all_ranks(max(0, buffer.fill(wanted + sum(lacking)) - wanted), group)
    moved = min(sum(lacking), sum(spare))
    gives, gets = _spread(moved, spare), _spread(moved, lacking)
    kept = len(buffer) - gives[rank]
    offered = _offered(buffer.samples[kept:], group)
    buffer.samples[kept:] = islice(offered, sum(gets[:rank]), sum(gets[: rank + 1]))
    return sum(lacking) - moved


def _spread(count: int, room: Sequence[int]) -> list[int]:
    """Deals out a count one at a time, each to the rank with most room left."""
    shares = [0] * len(room)
    for _each in range(count):
        shares[max(range(len(room)), key=lambda n: room[n] - shares[n])] += 1
    return shares


def of_all_ranks(value: int, group: Any) -> list[int]:
    values = [torch.tensor([0]) for _rank in range(distributed.get_world_size(group))]
    distributed.all_gather(values, torch.tensor([value]), group)
    return [int(each) for each in values]


def _offered(samples: Sequence[Sample], group: Any) -> list[Sample]:
    """Gathers all ranks' offers.

    Each sample is copied out of its batch, which a pickle holds whole.
    """
    offers: list[Any] = [None] * distributed.get_world_size(group)
    copies = [(each, sample.to("cpu", copy=True), target) for each, sample, target in samples]
    distributed.all_gather_object(offers, copies, group)
    return [sample for offer in offers for sample in offer]
