"""What takes a loader's batches. A consumer's module provides

    def build(settings: Record, spec: LoadSpec) -> Consumer

As with a real GPU, `step` may return while its work goes on, but the caller gets no further ahead
than that one step.
"""

from dataclasses import dataclass, field
from typing import Protocol

from loaderbench.loaders.contract import Batch
from loaderbench.records import Record


@dataclass
class Steps:
    """The steps that had a batch. Starts are readings of the harness's clock."""

    starts_s: list[float] = field(default_factory=list)
    lengths_s: list[float] = field(default_factory=list)
    losses: list[float | None] = field(default_factory=list)


class Consumer(Protocol):
    device: Record  # `kind` (emulated, cpu or cuda) and `name`; for cuda also `uuid`

    def step(self, batch: Batch | None, largest: int) -> None:
        """A rank that has run out steps with None. `largest` is the largest batch of any rank."""

    def finish(self) -> Steps:
        """Waits for the last step, and gives those since the last call."""
