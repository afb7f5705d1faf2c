"""What takes a loader's batches. A consumer's module provides

    def build(spec: ConsumerSpec, task: EpochsTask) -> Consumer

As with a real GPU, `step` may return while its work goes on, but the caller gets no further ahead
than that one step.
"""

from typing import Protocol

from loaderbench.model.consumers import Device, Steps
from loaderbench_runtime.batches import Batch


class Consumer(Protocol):
    device: Device

    def step(self, batch: Batch | None, largest: int) -> None:
        """A rank that has run out steps with None. `largest` is the largest batch of any rank."""

    def finish(self) -> Steps:
        """Waits for the last step, and gives those since the last call."""
