"""An exported loader's epochs by their numbers: even over the ranks, and able to go on."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from loaderbench_runtime.adapters import has_exact_state
from loaderbench_runtime.batches import Batch
from loaderbench_runtime.training.deliveries import Deliveries
from loaderbench_runtime.training.even_batches import (
    DeliveredIds,
    EpochLengthError,
    SampleBuffer,
    even_batches,
    of_all_ranks,
)
from loaderbench_runtime.training.measured import Measured
from loaderbench_runtime.training.plain_state import from_plain, to_plain
from loaderbench_runtime.training.position import EpochPosition, checked_position, settings_of
from loaderbench_runtime.training.ranks import Ranks
from loaderbench_runtime.training.source import TrainingData


class Epochs:
    def __init__(
        self, measured: Measured, source: TrainingData, ranks: Ranks, drop_last: bool
    ) -> None:
        self._measured, self._spec, self._count = measured, source.spec, source.count
        self.shares = [
            len(range(0 if source.spec.train else rank, source.count, ranks.count))
            for rank in range(ranks.count)
        ]
        exchanges = ranks.count > 1 and "even_ranks" not in measured.keeps
        self._group = ranks.gloo_group() if exchanges else None
        self._least = source.spec.batch_size if drop_last else 1  # samples in a batch
        self._deliveries = Deliveries(measured, source)
        self._position = EpochPosition(settings=settings_of(source.spec, source.count))
        self._restored: EpochPosition | None = None

    def batches(self, index: int, skipped: int = 0) -> Iterator[Batch]:
        """Yields an epoch's batches from a loaded state's place, or after the first `skipped`."""
        spec, restored = self._spec, self._take_restored(index)
        if restored and restored.left and self._must_read_again(restored):
            skipped = (self._count - restored.left) // (spec.batch_size * spec.ranks)
            restored = None
        shares, left = self.shares, self._count
        if restored:
            left, skipped = restored.left or 0, 0
            shares = [math.ceil(left / spec.ranks)] * spec.ranks
        position = restored or EpochPosition(settings=self._position.settings, epoch=index)
        self._position, to_come = position, shares[spec.rank]
        if not left:
            return
        delivered = self._deliveries.epoch(index if spec.train else 0, position.adapter)
        ids = DeliveredIds(spec.samples, spec.ranks)
        self._buffer = SampleBuffer(ids.noting(delivered), spec.batch_form, position.held)
        repeats = sum(shares) - left
        evened = even_batches(
            self._buffer, shares, spec.rank, spec.batch_size, repeats, self._group, ids
        )
        try:
            for number, batch in enumerate(evened):
                left, to_come = max(0, left - len(batch.ids) * spec.ranks), to_come - len(batch.ids)
                position.left, position.adapter = left if to_come >= self._least else 0, None
                if number >= skipped and len(batch.ids) >= self._least:
                    yield batch
                if self._position is not position:  # both would draw from one of the library's
                    _refuse_going_on(index, to_come >= self._least)
                    return
        except EpochLengthError as error:
            if not restored:
                raise
            raise RuntimeError(
                f"The library did not resume exactly, and spoilt epoch {index}. Set the state's "
                '"adapter" to None and load it again, so that the epoch is read up to that place.'
            ) from error

    def close(self) -> None:
        self._deliveries.close()

    def _must_read_again(self, restored: EpochPosition) -> bool:
        """Ranks that exchange samples must all go on in the same way."""
        lacks_state = restored.adapter is None or not has_exact_state(self._deliveries.adapter)
        return any(of_all_ranks(int(lacks_state), self._group)) if self._group else lacks_state

    def state(self) -> dict[str, Any]:
        position, adapter = self._position, self._deliveries.adapter
        if not position.left:
            position = replace(position, held=[], adapter=None)
        elif position is not self._restored and has_exact_state(adapter):
            held = [(n, sample.to("cpu", copy=True), t) for n, sample, t in self._buffer.samples]
            position = replace(position, held=held, adapter=adapter.state_dict())
        return to_plain(vars(position))

    def restore(self, state: dict[str, Any]) -> int:
        """Returns the epoch that has the next batch."""
        may_change = set(self._measured.resumes_with_other)
        if "ranks" in may_change and "even_ranks" in self._measured.keeps:
            may_change.add("rank")
        else:  # what the ranks have sent each other is in their own states
            may_change.discard("ranks")
        position = checked_position(
            from_plain(copy.deepcopy(state)), self._position.settings, may_change
        )
        self._position = self._restored = position
        return position.epoch + (position.left == 0)

    def _take_restored(self, index: int) -> EpochPosition | None:
        position = self._restored
        if not position or position.left is None:
            return None
        if index not in (position.epoch, position.epoch + (not position.left)):
            raise ValueError(
                f"The loaded state is from epoch {position.epoch}, so go on with that."
            )
        self._restored = None
        return position if index == position.epoch else None


def _refuse_going_on(index: int, has_more: bool) -> None:
    if has_more:
        raise RuntimeError(
            f"Epoch {index} cannot go on, since this loader has begun another epoch or loaded a "
            "state meanwhile. To look at other batches, build a second loader."
        )
