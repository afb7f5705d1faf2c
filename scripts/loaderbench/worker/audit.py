"""The scenario of an audit: epochs of markers, with every sample read and every batch held."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status
from loaderbench.model.trials import AuditNotes, Schedule
from loaderbench.worker.adapters import GuardedLoader, import_adapter
from loaderbench.worker.adapters import load as load
from loaderbench.worker.channel import Channel
from loaderbench.worker.stopwatch import Stopwatch
from loaderbench.workloads.fingerprints import as_array
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.tasks import AuditTask
from loaderbench_runtime.batches import Batch

EPOCHS = 3
HOLD_S = 0.02  # beside the time that reading its samples takes


def run(task: AuditTask, channel: Channel) -> AuditNotes:
    holder = _Holder(GuardedLoader(import_adapter(task), task), task)
    schedule = Schedule(EPOCHS, task.load.samples, task.load.samples, 1)
    epochs = Stopwatch(schedule, channel).run(lambda: holder).epochs
    return AuditNotes(epochs, holder.readings, holder.fault)


class _Holder:
    def __init__(self, loader: GuardedLoader, task: AuditTask) -> None:
        self._loader, self._task = loader, task
        self.readings: list[Any] = []
        self.fault = ""

    def epoch(self, index: int) -> Iterator[Batch]:
        read, before = medium_named(self._task.load.medium).markers().read, None
        for batch in self._loader.epoch(index):
            yield batch  # first, so that the stopwatch refuses one that is malformed
            held = batch[1], [as_array(each).copy() for each in batch[1]]
            try:
                self.readings += map(read, held[1])
            except (ValueError, TypeError, IndexError) as error:
                raise Verdict(Status.FAILED, "its samples have the wrong shape") from error
            time.sleep(HOLD_S)
            if _has_changed(*held):
                self.fault = "a batch was overwritten while it was still held"
            elif before and _has_changed(*before) and not self._task.reuses_buffers:
                self.fault = self.fault or (
                    "a held batch was overwritten once the next was asked for. If its library "
                    "documents that, say so with `reuses_buffers` in its declaration"
                )
            before = held


def _has_changed(samples: Any, copies: list[Any]) -> bool:
    return not all(map(np.array_equal, map(as_array, samples), copies))
