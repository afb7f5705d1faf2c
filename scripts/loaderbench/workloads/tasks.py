"""What a worker is told for the scenarios that run a loader."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.resuming import Interruption
from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import Schedule
from loaderbench.workloads.lengths import lengths_in
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec


@dataclass(kw_only=True)
class LoaderTask:
    loader: str
    plugin: str | None
    location: Location
    load: LoadSpec


@dataclass(kw_only=True)
class ProbeTask(LoaderTask):
    compiles: bool


@dataclass(kw_only=True)
class AuditTask(LoaderTask):
    reuses_buffers: bool


@dataclass(kw_only=True)
class EpochsTask(LoaderTask):
    schedule: Schedule
    dataset: Path
    shared: Path  # a folder that all nodes see
    consumer: ConsumerSpec | None = None
    class_count: int = 0
    machine_has_gpu: bool = False
    node: int = 0
    nodes: int = 1
    interface: str | None = None
    interruption: Interruption | None = None

    @cached_property
    def padded_lengths(self) -> list[int]:
        """By id, or none unless a batch is as long as its longest sample."""
        if self.load.batch_form != "padded" or self.load.processing.padding(self.load.steps):
            return []
        return lengths_in(StoredDataset(self.dataset).index, self.load)

    def notes_file(self, rank: int) -> Path:
        """A rank's notes.

        Beside them lie the kept samples, as .npz, and all fingerprints, as .npy.
        """
        return self.shared / f"rank-{rank}.json"

    def state_file(self, rank: int) -> Path:
        return self.shared / f"rank-{rank}.state"
