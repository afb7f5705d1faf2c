"""What `check` asks of a worker, and what it learns of a user's own loader."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loaderbench.model.columns import Result
from loaderbench.model.faults import Finding
from loaderbench.model.watching import DatasetFacts, Sampling, Site

# What can be proved, in the words of the column `checked`.
WORKERS, RANDOMNESS, CONTENTS, LENGTH, RANKS, MEMORY, ORDER = PROOFS = (
    "workers' shares",
    "random numbers",
    "batches' contents",
    "len()",
    "ranks",
    "memory",
    "the order of epochs",
)
MAIN_PROOFS = {WORKERS, RANDOMNESS, CONTENTS}
NO_TIME, LONGEST_BUDGET_S = "no time left", 86_400
BEGUN, DONE = "begun", "done"  # the files by which a script shows how far its examination is
LONGEST_START_S = 900  # of a script, up to its first batch
FASTER = "loader = faster(loader)"
CALLS = "calls"  # a file with a byte for each call of the user's function


@dataclass
class CheckTask:
    function: str  # FILE:NAME
    folder: Path  # where it leaves what it has found so far, since it may be cut off
    ends: float  # by time.monotonic, which all processes share
    budget_s: float
    ranks: int
    command: list[str] = field(default_factory=list)  # in place of the function


@dataclass(kw_only=True)
class Speed:
    samples_per_s: float
    steady_samples_per_s: float | None
    setup_s: float
    first_batch_s: float
    batch_size: int
    counted_by: str
    samples: int | None  # in an epoch, if that is known
    epoch_s: float | None  # if one was seen to its end
    timed_s: float


UNCOMPARED = "there was no time to see that the data stays the same"


@dataclass
class Remedy:
    line: str  # an argument of DataLoader, or FASTER
    ratios: list[float] = field(default_factory=list)  # of rates, with it over without, by round
    is_harmless: bool = False  # the data was seen to stay the same under it
    remark: str = ""  # why it was not tried, or what speaks against it


@dataclass
class Share:
    """What one rank gets of an epoch, or what a process gets without ranks."""

    length: int | None = None  # by len()
    batches: int = 0
    samples: int = 0
    is_whole: bool = False  # it was seen to its end
    prints: list[Any] = field(default_factory=list)  # of the fields of its first samples
    prints_with_own_seed: list[Any] = field(default_factory=list)
    indices: list[int] | None = None  # from the sampler, for a dataset with random access
    dataset_length: int | None = None
    identity: int = 0  # of the dataset
    sampling: Sampling = field(default_factory=Sampling)
    knows_of_ranks: bool = False
    is_under_framework: bool = False  # which will share it out among ranks
    is_validation: bool = False
    may_share_batches: bool = False
    error: str = ""
    is_our_error: bool = False


@dataclass
class Diagnosis:
    doing: str = "importing your file"
    site: Site | None = None  # of a loader that a script built
    first_mark: int = 0  # of the runner's two marks around its timing
    has_images: bool = False
    shuffles: bool = True
    dataset: DatasetFacts = field(default_factory=DatasetFacts)
    traceback: str = ""  # of the user's code
    has_torch: bool = False
    workers: int | None = None  # if it is a DataLoader, or has one inside
    speed: Speed | None = None
    share: Share = field(default_factory=Share)
    findings: list[Finding] = field(default_factory=list)
    unproved: dict[str, str] = field(default_factory=lambda: dict.fromkeys(PROOFS, NO_TIME))
    sample_s: dict[str, float] = field(default_factory=dict)  # by the part of the work
    remedies: list[Remedy] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_incomplete: bool = False  # a probe ended in an error
    has_crashed: bool = False  # and that error is ours, or it ended the process

    def proved(self, what: str, *findings: Finding) -> None:
        self.unproved.pop(what, None)
        self.findings += findings

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.is_fault]

    @property
    def checked(self) -> str:
        done = ", ".join(each for each in PROOFS if each not in self.unproved)
        left = (f"not {what}: {why}" for what, why in self.unproved.items())
        return "; ".join(filter(None, [done, *left]))


@dataclass(kw_only=True)
class CheckRow(Result):
    """The row of `check` in summary.csv. model/columns.py describes its fields."""

    loader: str
    checked: str
    workers: int | None
    batch_size: int | None = None
    samples_per_s: float | None = None
    steady_samples_per_s: float | None = None
    setup_s: float | None = None
    first_batch_s: float | None = None
    epoch_s: float | None = None
    cpu_cores: float | None = None
    foreign_cores: float | None = None
    peak_rss_bytes: float | None = None
    accelerator: str | None = None
    accelerator_fed: float | None = None
    cores_to_feed: float | None = None
