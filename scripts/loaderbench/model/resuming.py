"""The resume study: where a loader is stopped, and what is noted of each restart."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from loaderbench.model.records import Ending
from loaderbench.model.trials import TrialRecord

EPOCHS = 2
FEWEST_BATCHES = 8  # in a rank's epoch, so that the stops differ and faults can be told apart
EXACT, COMPLETE = "exact", "complete"
CHANGES = ("workers", "ranks")  # what may be different after a restart


class Stop(NamedTuple):
    name: str
    epoch: int
    share: float

    def batches(self, of_epoch: int) -> int:
        return min(max(2, round(self.share * of_epoch)), of_epoch - 1)


EARLY, MIDWAY, LATE = Stop("early", 0, 0.1), Stop("midway", 0, 0.5), Stop("late", 0, 0.9)
STOPS = (EARLY, MIDWAY, LATE, Stop("second epoch", 1, 0.5))


@dataclass(kw_only=True)
class Interruption:
    """How a worker's epochs depart from those of an uninterrupted run."""

    first_epoch: int = 0
    states: list[Path] = field(default_factory=list)  # to restore, by rank
    stop_after: int | None = None  # batches of its last epoch; it then saves, and is killed


@dataclass(kw_only=True)
class Difference:
    """The difference between an interrupted run and an uninterrupted one."""

    finding: str | None = None
    lost: int | None = None
    repeated: int | None = None
    same_order: bool | None = None


@dataclass(kw_only=True)
class Restart(Ending, Difference):
    stop: str
    change: str = ""
    stopped_after: int
    workers_after: int
    ranks_after: int
    replay_s: float
    resume_s: float | None = None
    state_bytes: int | None = None


@dataclass(kw_only=True)
class ResumeRecord(TrialRecord):
    """The record of an uninterrupted run and its restarts. A failed restart gives it its status."""

    restarts: list[Restart] = field(default_factory=list)

    @property
    def is_exact(self) -> bool:
        return {each.finding for each in self.restarts if not each.change} == {EXACT}
