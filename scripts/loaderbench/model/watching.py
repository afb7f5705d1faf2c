"""What a watched job tells `watch`, and the row that `watch` makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

JOURNALS = "LOADERBENCH_WATCH"  # the variable that names the folder of the job's journals
APPLIES_FASTER = "LOADERBENCH_WATCH_FASTER"
CHECKS = "LOADERBENCH_CHECK"  # the variable that names the runner's folder, under `check`
TROUBLES = "troubles"  # a named pipe among the journals, which works on a full disk too
OUR_ERROR = "loaderbench had an error of its own"
SHORTCUTS = "faster's shortcuts"  # as a place where time is spent
LONGEST_PEEK = 2  # batches; an epoch that is left within these does not count
SIZE_BYTES = 4  # before each pickle in a journal

States = dict[str, int]  # a digest for each generator of random numbers, by its name


def is_audited(epoch: int) -> bool:
    """The first four epochs are, and then ever fewer, so that the cost and the memory level off."""
    return epoch < 4 or epoch & (epoch - 1) == 0


def stretch_batches(prefetch: int) -> int:
    """How long `--faster` stays on or off while it measures. Prefetching blurs the change."""
    return max(8, 3 * prefetch)


@dataclass(frozen=True)
class Site:
    """Where a loader was built. It is the same in every rank."""

    lines: Sequence[str]  # the user's, as FILE:LINE, from the innermost
    builder: str = ""  # a framework's function that built it
    number: int = 0  # tells apart those of one site that are alive together or have other data
    is_named_validation: bool = False


@dataclass
class Sampling:
    """What a loader's samplers promise."""

    # Each sample once; a choice, as by weights; the user's own sampler; or a stream, without any.
    kind: Literal["once", "choice", "own", "stream"] = "once"
    is_random: bool = False
    has_set_epoch: bool = False
    sharers: int = 0  # the samplers that share the data out among ranks
    replicas: int = 1
    replica: int = 0
    batch_size: int = 1
    drops_last: bool = False
    can_drop_padding: bool = False
    has_own_batching: bool = False


@dataclass
class DatasetFacts:
    length: int | None = None
    identity: int = 0  # the same in ranks that hold the same samples
    classes: dict[str, int] = field(default_factory=dict)
    random_steps: list[str] = field(default_factory=list)  # transforms, by their classes
    long_list: str = ""  # the name of a list of Python objects, which workers may copy


@dataclass
class Start:
    """An epoch's start. `epoch` is its id within the process, which later events name."""

    epoch: int
    site: Site
    moment: float
    rank: int
    ranks: int
    workers: int
    is_persistent: bool
    prefetch: int  # batches, over all workers
    sampling: Sampling
    dataset: DatasetFacts | None  # if the loader has another dataset than in its last epoch
    number: int  # among the loader's epochs
    serial: int  # of the DataLoader, since a site may build one for each fold
    epoch_values: dict[str, float]
    may_share_batches: bool  # as tensor-parallel ranks do


class Printed(NamedTuple):
    """The fingerprints of a sample, before its collation."""

    key: int | None
    origin: int | None  # of its file or stored row, which no transform changes
    fields: tuple[int, ...]


@dataclass
class Probe:
    """What a worker looked at around one of its first batches."""

    before: States
    after: States
    reseeded: list[str]
    epoch_values: dict[str, float]
    changed_in_place: str
    cores: list[int]

    @property
    def used(self) -> set[str]:
        return {name for name, state in self.after.items() if state != self.before[name]}


@dataclass
class Notes:
    """What travels with a batch, from the worker that made it."""

    worker: int
    pid: int
    samples: int = 0
    keys: list[int] | None = None
    prints: list[Printed] = field(default_factory=list)
    probe: Probe | None = None
    contents: dict[str, int] = field(default_factory=dict)  # empty if there was no time to look
    fetch_s: float = 0
    cpu_s: float = 0
    seconds_by_place: dict[str, float] = field(default_factory=dict)
    pillow_s: float = 0
    stretch: int | None = None  # under --faster, while stretches with it and without alternate
    is_faster: bool = False
    trouble: str = ""


class Request(NamedTuple):
    epoch: int
    moment: float


@dataclass
class Delivery:
    """The end of a call of next(). Without `notes`, the epoch has ended."""

    epoch: int
    moment: float
    waited_s: float
    turnover_s: float  # spent on starting and stopping workers since the last delivery
    has_stepped: bool  # an optimiser has, since this epoch's last delivery
    is_evaluating: bool
    length: int | None  # in batches, if that is known without asking the user's code
    notes: Notes | None
    device_s: tuple[float, float] | None = None  # of earlier waits: their time, and the GPU's idle
    shared_file: str = ""
    is_cycled: bool = False


class Trouble(NamedTuple):
    """Why a part of the job was not seen."""

    moment: float
    reason: str  # which follows "since"
    traceback: str = ""


Event = Start | Request | Delivery | Trouble


@dataclass(kw_only=True)
class WatchRow:
    """A row of results/watch/summary.csv. docs/watch.md describes its columns."""

    loader: str
    rank: int
    role: str
    workers: int
    epochs: int
    batches: int
    samples: int
    elapsed_s: float
    samples_per_s: float
    wait_share: float
    start_share: float
    steady_wait_share: float
    gpu_idle_share: float | None
    step_s: float | None
    tokens_per_s: float | None
    padding_share: float | None
    faster_gain: float | None
