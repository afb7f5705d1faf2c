"""What a worker is told for the scenarios that run a loader."""

from dataclasses import dataclass
from pathlib import Path

from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.resuming import Interruption
from loaderbench.model.trials import Schedule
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

    def notes_file(self, rank: int) -> Path:
        """A rank's notes.

        Beside them lie the kept samples, as .npz, and all fingerprints, as .npy.
        """
        return self.shared / f"rank-{rank}.json"

    def state_file(self, rank: int) -> Path:
        return self.shared / f"rank-{rank}.state"
