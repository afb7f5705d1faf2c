"""The size of a batch, as a step's time depends on it: its samples, or its padded places."""

from collections.abc import Sequence

from loaderbench.model.store import StoredDataset
from loaderbench.workloads.lengths import lengths_in
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import Batch


def padded_lengths(task: EpochsTask) -> list[int]:
    """By id, or none unless a batch is as long as its longest sample."""
    if task.load.batch_form != "padded" or task.load.processing.padding(task.load.steps):
        return []
    return lengths_in(StoredDataset(task.dataset).index, task.load)


def size_of(batch: Batch | None, lengths: Sequence[int]) -> int:
    if batch is None:
        return 0
    return len(batch.ids) * (max(lengths[each] for each in batch.ids) if lengths else 1)
