"""An accelerator that is only a schedule: each step takes a set time for each sample.

Steps are booked on the clock and the caller sleeps until its step starts. So the wait frees the
GIL, as CUDA's does, and a wake-up that a loader's threads delay is not counted as work.
"""

import time
from collections.abc import Callable

from loaderbench.model.consumers import ConsumerSpec, Device, Steps
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import Batch


class Emulated:
    def __init__(
        self,
        sample_s: float,
        clock: Callable[[], float] = time.perf_counter,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.device = Device("emulated", "emulated")
        self._sample_s = sample_s
        self._clock = clock
        self._sleep = sleep
        self._free_at = clock()
        self._steps = Steps()

    def step(self, batch: Batch | None, largest: int) -> None:
        start = max(self._clock(), self._free_at)
        # Gradients are exchanged, so no rank is free before the one with the largest batch.
        self._free_at = start + largest * self._sample_s
        if batch is not None:
            self._steps.starts_s.append(start)
            self._steps.lengths_s.append(len(batch.ids) * self._sample_s)
        self._sleep_until(start)

    def finish(self) -> Steps:
        self._sleep_until(self._free_at)
        steps, self._steps = self._steps, Steps()
        return steps

    def _sleep_until(self, moment: float) -> None:
        if (left := moment - self._clock()) > 0:
            self._sleep(left)


def build(spec: ConsumerSpec, task: EpochsTask) -> Emulated:
    return Emulated(spec.step_s / spec.batch_size)
