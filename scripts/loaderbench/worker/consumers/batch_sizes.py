"""The size of a batch, as a step's time depends on it: its samples, or its padded places."""

from collections.abc import Sequence

from loaderbench_runtime.batches import Batch


def size_of(batch: Batch | None, lengths: Sequence[int]) -> int:
    if batch is None:
        return 0
    return len(batch.ids) * (max(lengths[each] for each in batch.ids) if lengths else 1)
