"""What `check` asks of the user's process, and what that reports besides the recorder's events."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.diagnosis.events import Site

TASK = "LOADERBENCH_CHECK"  # the variable that names the file with the pickled task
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
FASTER = "loader = faster(loader)"
UNCOMPARED = "there was no time to see that the data stays the same"
# Files in the task's folder, by which its processes tell what is none of a loader's progress.
BEGUN, DONE = "begun", "done"  # a script's examination is
NO_LOADER = "no loader"  # a script's optimiser has stepped before any DataLoader gave a batch
CALLS = "calls"  # has a byte for each call of the user's function
KNOWS_OF_RANKS = "knows of ranks"  # the user's code has asked for its rank
GETS_A_SAMPLER = "gets a sampler"  # Lightning will share the loader out


@dataclass
class CheckTask:
    function: str  # FILE:NAME, unless a command is checked
    folder: Path
    ends: float  # by time.monotonic, which all processes share
    budget_s: float
    ranks: int


@dataclass(kw_only=True)
class Speed:
    samples_per_s: float
    steady_samples_per_s: float | None
    setup_s: float
    first_batch_s: float
    batch_size: int
    samples: int | None  # in an epoch, if that is known
    epoch_s: float | None  # if one was seen to its end
    timed_s: float
    window: tuple[float, float]  # the moments between which it ran


@dataclass
class Remedy:
    line: str  # an argument of DataLoader, or FASTER
    ratios: list[float] = field(default_factory=list)  # of rates, with it over without, by round
    is_harmless: bool = False  # the data was seen to stay the same under it
    remark: str = ""  # why it was not tried, or what speaks against it
    has_failed: bool = False


@dataclass
class Progress:
    """How far the examination of one loader is. It is sent before each step, which may hang."""

    number: int = 0  # among a script's loaders; -1 for a report on the ranks
    doing: str = "importing your file"
    site: Site | None = None  # of a loader that a script built
    traceback: str = ""  # of the user's code
    workers: int | None = None  # if it is a DataLoader, or has one inside
    speed: Speed | None = None
    unproved: dict[str, str] = field(default_factory=lambda: dict.fromkeys(PROOFS, NO_TIME))
    remedies: list[Remedy] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_incomplete: bool = False  # an experiment ended in an error
    has_crashed: bool = False  # and that error is ours, or it ended the process
    is_in_an_experiment: bool = False
    moment: float = field(default_factory=time.monotonic)

    @property
    def checked(self) -> str:
        done = ", ".join(each for each in PROOFS if each not in self.unproved)
        left = (f"not {what}: {why}" for what, why in self.unproved.items())
        return "; ".join(filter(None, [done, *left]))
