"""A trial: its spec, what its worker notes, and its record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from loaderbench.model.consumers import ConsumerSpec, Device, Steps
from loaderbench.model.disturbance import is_disturbed
from loaderbench.model.paths import TrialInputs
from loaderbench.model.protocol import Counters
from loaderbench.model.records import Ending, Host, Imports, Measured, Status
from loaderbench.model.settings import Settings
from loaderbench.model.storages import PageCache, Storage
from loaderbench_runtime.processing import TransformSpec


@dataclass
class Cluster:
    commands: list[str] = field(default_factory=list)  # one for each other node
    interface: str | None = None


@dataclass(kw_only=True)
class TrialSpec(Settings):
    storage: Storage
    consumer: ConsumerSpec | None
    cluster: Cluster
    plugin: str | None
    code: str  # a digest
    warm_up_batches: int = 0
    own_transform: TransformSpec | None = None
    repetition: int
    seed: int

    @property
    def case(self) -> dict[str, object]:
        """What a declaration's `when` is held against."""
        return vars(self) | {"protocol": self.storage.protocol(self.access)}


@dataclass(kw_only=True)
class AuditSpec:
    loader: str
    plugin: str | None
    recipe: str
    transform: str
    knobs: dict[str, int]
    reuses_buffers: bool
    own_transform: TransformSpec | None = None
    decoder: str = ""
    seed: int = 0


@dataclass
class AuditRecord(Ending):
    imports: Imports = field(default_factory=Imports)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    samples: int  # in the stored dataset
    share: int  # about how many of them reach this rank in an epoch
    samples_to_keep: int
    max_batches: int | None = None
    share_is_exact: bool = True


@dataclass
class RankEpoch:
    batch_sizes: list[int] = field(default_factory=list)
    batch_waits_s: list[float] = field(default_factory=list)
    steps: Steps | None = None  # with starts counted from the epoch's


@dataclass
class EpochNotes(RankEpoch):
    elapsed_s: float = 0.0
    ids: list[Any] = field(default_factory=list)
    targets: list[Any] = field(default_factory=list)
    # Per batch: its type, and the shape of its tensor or of each tensor in its list.
    layouts: list[tuple[str, list[Any]]] = field(default_factory=list)

    def batches(self) -> list[list[Any]]:
        ids = iter(self.ids)
        return [list(islice(ids, size)) for size in self.batch_sizes]


@dataclass(kw_only=True)
class SetUp:
    import_s: float = 0.0
    setup_s: float = 0.0
    consumer_setup_s: float | None = None
    consumer_alone_per_s: float | None = None


@dataclass(kw_only=True)
class Notes(SetUp):
    """What one rank noted during a trial."""

    device: Device | None = None
    batches_on_gpu: bool = False
    epochs: list[EpochNotes] = field(default_factory=list)
    kept_ids: list[Any] = field(default_factory=list)
    kept_targets: list[Any] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


@dataclass
class AuditNotes:
    epochs: list[EpochNotes]
    readings: list[Any]  # the workload's, of every sample
    fault: str  # of a batch that was held


@dataclass(kw_only=True)
class Delivery:
    """Counts of ids for each kind of fault, and a phrase for each kind that occurred."""

    missing: int
    repeated: int
    unknown: int
    unwanted: int
    wrong_target: int
    padded: int
    faults: list[str]


@dataclass
class ContentCheck:
    compared: int = 0
    wrong: list[int] = field(default_factory=list)
    mean_error: float | None = None
    faults: list[str] = field(default_factory=list)


@dataclass
class Checks:
    delivery: list[Delivery] = field(default_factory=list)  # by epoch
    pixels: ContentCheck = field(default_factory=ContentCheck)  # whatever the medium
    passed: str = "ids, pixels"  # the column `checked`


@dataclass
class Shuffle:
    order_dependence: float | None = None
    epoch_change: float | None = None
    class_mix: float | None = None
    class_mix_if_sorted: float | None = None


@dataclass(kw_only=True)
class Epoch:
    samples: int
    elapsed_s: float
    order_digest: str
    ranks: list[RankEpoch]
    peak_rss_bytes: int
    cache_bytes: int
    counters: Counters


@dataclass
class Node:
    host: Host
    page_cache: PageCache | None


@dataclass(kw_only=True)
class Conditions:
    page_cache: PageCache | None = None  # unknown on a server that is not ours
    filesystem: str | None = None
    thread_variables: dict[str, str] = field(default_factory=dict)
    load_average_before: float = 0.0
    free_scratch_bytes: int = 0
    refused_hosts: list[str] = field(default_factory=list)
    foreign_cores: float = 0.0
    other_nodes: list[Node] = field(default_factory=list)


@dataclass
class Copy(Ending):
    elapsed_s: float = 0.0
    counters: Counters = field(default_factory=dict)


@dataclass(kw_only=True)
class TrialRecord(Measured, SetUp):
    """The record of a trial. Its timings count only if its status is `ok`."""

    spec: TrialSpec
    remarks: list[str] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)
    shuffle: Shuffle = field(default_factory=Shuffle)
    devices: list[Device] = field(default_factory=list)
    batches_on_gpu: bool = False
    gpu_memory_bytes: float | None = None
    epochs: list[Epoch] = field(default_factory=list)
    conditions: Conditions = field(default_factory=Conditions)
    copy: Copy | None = None
    storage_totals: Counters = field(default_factory=dict)
    round: str = ""  # trials that share it ran close together, so the machine's drift is in all
    inputs: TrialInputs | None = None
    unit: str = ""  # of the field, in which a sample holds so much on average
    units_per_sample: float = 0.0
    padding_share: float | None = None
    took_s: float = 0.0  # checks and all
    small_epochs_s: list[float] = field(default_factory=list)  # of the format's small copy
    set_aside: list["TrialRecord"] = field(default_factory=list)  # disturbed runs of this trial

    @property
    def is_disturbed(self) -> bool:
        foreign_cores = self.conditions.foreign_cores
        return self.status == Status.OK and is_disturbed(foreign_cores, self.host.cores)

    @property
    def later_epochs(self) -> list[Epoch]:
        return self.epochs[1:] or self.epochs

    @property
    def peak_rss_bytes(self) -> int:
        return max(epoch.peak_rss_bytes for epoch in self.epochs)


def rate(epochs: Sequence[Epoch]) -> float:
    """The samples divided by the elapsed time. A mean of per-batch rates would reward bursts."""
    return sum(each.samples for each in epochs) / sum(each.elapsed_s for each in epochs)
