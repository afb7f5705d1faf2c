"""An accelerator that is only a schedule: each step's time follows from the size of its batch.

Steps are booked on the clock and the caller sleeps until its step starts. So the wait frees the
GIL, as CUDA's does, and a wake-up that a loader's threads delay is not counted as work.
"""

import time
from collections.abc import Callable, Sequence

from loaderbench.model.consumers import ConsumerSpec, Device, Steps
from loaderbench.worker.consumers.batch_sizes import size_of
from loaderbench.workloads.lengths import usual_longest
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import Batch


class Emulated:
    def __init__(
        self,
        sample_s: float,
        clock: Callable[[], float] = time.perf_counter,
        sleep: Callable[[float], None] = time.sleep,
        lengths: Sequence[int] = (),
    ) -> None:
        self.device = Device("emulated", "emulated")
        self._sample_s, self._lengths = sample_s, lengths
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
            self._steps.lengths_s.append(size_of(batch, self._lengths) * self._sample_s)
        self._sleep_until(start)

    def finish(self) -> Steps:
        self._sleep_until(self._free_at)
        steps, self._steps = self._steps, Steps()
        return steps

    def _sleep_until(self, moment: float) -> None:
        if (left := moment - self._clock()) > 0:
            self._sleep(left)


def build(spec: ConsumerSpec, task: EpochsTask) -> Emulated:
    """`step_s` is that of a batch that is drawn at random, with the padding that this has."""
    longest = usual_longest(lengths, spec.batch_size) if (lengths := task.padded_lengths) else 1
    return Emulated(spec.step_s / spec.batch_size / longest, lengths=lengths)
