"""The events that the recorder writes in a job's process, under `watch` and under `check`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

JOURNALS = "LOADERBENCH_WATCH"  # the variable that names the folder of the job's journals
SHARED_JOURNALS = "LOADERBENCH_WATCH_SHARED"  # and the one for those of other nodes
APPLIES_FASTER = "LOADERBENCH_WATCH_FASTER"  # holds its cache_gb
TROUBLES = "troubles"  # a named pipe among the journals, which works on a full disk too
OUR_ERROR = "loaderbench had an error of its own"
SHORTCUTS = "faster's shortcuts"  # as a call in which time is spent
LONGEST_PEEK = 2  # batches; an epoch that is left within these does not count
SIZE_BYTES = 4  # before each pickle in a journal

# The experiments of `check`. Each drives a copy of the user's loader for a few short epochs.
TIMED = "timed"  # as it is
UNTOLD = "untold"  # without calling set_epoch; of a sampler, only the indices are drawn
SAME_SAMPLES = "same samples"  # every worker is asked for them, in every epoch
MORE_WORKERS = "more workers"  # the same with two, for a loader that has fewer
ALONE = "alone"  # a stream in one worker, against which others are held
EQUAL_SEEDS = "equal seeds"  # a stream in two workers that draw the same numbers
RANKS, RANKS_WITH_EQUAL_SEEDS = "ranks", "ranks with equal seeds"
RANKS_READING = "ranks reading"  # a few samples on each, with the random numbers that a script set

# What frameworks that build the DataLoader themselves call num_workers and persistent_workers.
FRAMEWORKS = {
    "transformers": ("dataloader_num_workers", "dataloader_persistent_workers"),
    "ultralytics": ("workers", ""),
    "lerobot": ("--num_workers", ""),
}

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
    experiment: str = ""  # under `check`
    framework: str = ""  # the package that takes its arguments under names of its own
    is_loop: bool = False  # there is no DataLoader, and the line is that of the forward pass


@dataclass
class Sampling:
    """What a loader's samplers promise."""

    # Each sample once; a choice, as by weights; the user's own sampler; a stream, without any;
    # or the few samples that `check` has fixed.
    kind: Literal["once", "choice", "own", "stream", "fixed"] = "once"
    is_random: bool = False
    has_set_epoch: bool = False
    sharers: int = 0  # the samplers that share the data out among ranks
    replicas: int = 1
    replica: int = 0
    batch_size: int = 1
    drops_last: bool = False
    can_drop_padding: bool = False
    has_own_batching: bool = False
    skipped: int = 0  # batches or samples at the start, as after a resume
    reshuffled: str = ""  # the user's sampler whose order Lightning shuffles away
    has_fixed_order: bool = False  # that sampler draws nothing
    is_split_by_accelerate: bool = False  # a stream is
    lists_its_indices: bool = False  # the user's own sampler does, so it may leave some out


@dataclass
class DatasetFacts:
    length: int | None = None
    identity: int = 0  # the same in ranks that hold the same samples
    classes: dict[str, int] = field(default_factory=dict)
    random_steps: list[str] = field(default_factory=list)  # transforms, by their classes
    long_list: str = ""  # the name of a list of Python objects, which workers may copy
    epoch_hook: str = ""  # a method such as on_epoch_end, which only the user's loop can call
    libraries: set[str] = field(default_factory=set)  # whose objects it is made of
    fixed_steps: list[str] = field(default_factory=list)  # those before its first random one
    base: int = 0  # the id of the object behind a Subset
    normalisation: tuple[list[float], list[float]] | None = None  # means and deviations
    pipeline: str = ""  # the name of its outermost Compose of albumentations
    own_share: str = ""  # how a stream shows that it takes only its rank's share
    is_faster: bool = False  # the job has wrapped it itself
    is_cached: bool = False  # and with a cache
    shards: int | None = None  # of a stream, if its library tells


@dataclass
class Start:
    """An epoch's start. `epoch` is its id within the process, which later events name."""

    epoch: int
    site: Site
    moment: float
    rank: int = 0
    ranks: int = 1
    workers: int = 0
    is_persistent: bool = False
    prefetch: int = 0  # batches, over all workers
    sampling: Sampling = field(default_factory=Sampling)
    dataset: DatasetFacts | None = None  # if the loader has another than in its last epoch
    number: int = 0  # among the loader's epochs
    serial: int = 0  # of the DataLoader, since a site may build one for each fold
    epoch_values: dict[str, float] = field(default_factory=dict)
    may_share_batches: bool = False  # as tensor-parallel ranks do
    is_under_framework: bool = False  # which calls set_epoch
    changed: list[str] = field(default_factory=list)  # attributes of the dataset, since last time
    has_same_workers: bool = False  # as the epoch before it
    job: str = ""  # names the job among the nodes that share a folder
    is_elsewhere: bool = False  # on another node than the reader of its journal


class Fingerprint(NamedTuple):
    """The fingerprints of a sample, before its collation."""

    key: int | None
    origin: int | None  # of its file or stored row, which no transform changes
    fields: tuple[int, ...]
    target: int = 0  # of its boxes or its mask
    is_rounded: bool = False  # by `faster`, so it compares only with others that are


@dataclass
class BatchProbe:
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


OPENING, DECODING, TO_FLOATS, COLLATION = "opening", "decoding", "to floats", "collation"


class Place(NamedTuple):
    """Where a profile saw time being spent."""

    line: str  # the user's innermost one
    call: str  # what it had called in a library
    work: str = ""  # one of the four above, if it is known
    is_pillows: bool = False  # which `faster` speeds up


@dataclass
class BatchNotes:
    """What travels with a batch, from the worker that made it."""

    worker: int
    pid: int
    samples: int = 0
    keys: list[int] | None = None
    fingerprints: list[Fingerprint] = field(default_factory=list)
    probe: BatchProbe | None = None
    contents: dict[str, int] = field(default_factory=dict)  # empty if there was no time to look
    fetch_s: float = 0
    cpu_s: float = 0
    queued_s: float = 0  # in which it was ready to run, and waited for a core
    other_threads_s: float = 0  # the CPU time of a worker's other threads
    labels: list[int] = field(default_factory=list)
    swallowed: list["Swallowed"] = field(default_factory=list)
    names: frozenset[str] = frozenset()  # that its code uses, if it was traced and they are new
    seconds_by_place: dict[Place, float] = field(default_factory=dict)
    stretch: int | None = None  # under --faster, while stretches with it and without alternate
    is_faster: bool = False
    trouble: str = ""


REPLACED, BLANK, DROPPED, RECOVERED = "replaced by another", "blank", "dropped", "recovered"


class Swallowed(NamedTuple):
    """An error that was caught in a traced batch."""

    line: str
    outcome: str  # for the sample: one of the four above
    message: str
    function: str  # its key among the counts of attempts


class Crash(NamedTuple):
    """next() has raised."""

    epoch: int
    message: str
    decoder: str  # the class of one that the main process holds open


class Request(NamedTuple):
    """A call of next() that has had no answer yet."""

    epoch: int
    waited_s: float


class Stuck(NamedTuple):
    """Where the making of a batch has stood for seconds."""

    place: Place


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
    notes: BatchNotes | None
    device_s: tuple[float, float] | None = None  # of earlier waits: their time, and the GPU's idle
    shared_file: str = ""
    is_cycled: bool = False
    in_step: dict[Place, float] = field(default_factory=dict)  # the training thread's work on data


class Elsewhere(NamedTuple):
    """The process writes its journal into the shared folder, for the node of rank 0."""

    job: str


class Trouble(NamedTuple):
    """Why a part of the job was not seen."""

    moment: float
    reason: str  # which follows "since"
    traceback: str = ""


Event = Start | Request | Stuck | Crash | Elsewhere | Delivery | Trouble
