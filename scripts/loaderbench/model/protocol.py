"""What a job is told, and what passes between its runner and a worker through a run's folder."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loaderbench.model.plain import canonical
from loaderbench.model.records import Ending, Status

REQUEST, EVENTS, REPLIES, RESULT, LOG = "request.json", "events", "replies", "result.json", "log"
LIFELINE = "lifeline"  # a pipe that is open for as long as the job waits for its worker
SHARED_MEMORY_LEDGER = "shared-memory-ledger"  # see process/shared_memory.py

# Cumulative, and read at a worker's marks. Which there are depends on the storage and the GPUs.
Counters = dict[str, float]
GPU_MEMORY = "gpu_memory_bytes"  # a level: the most so far
GPU_BUSY = "gpu_busy_s/"  # a counter's name, before the GPU's UUID


@dataclass(frozen=True)
class TimeLimits:
    timeout_s: float
    stall_s: float


def order(stage: str, code: str = "", **arguments: object) -> str:
    """The argument of scripts/run_job.py. `code` is a digest, so the job reruns when it changes."""
    return canonical({"stage": stage, "code": code, "arguments": arguments})


def note_process(folder: Path, pid: int) -> None:
    """Adds one of our processes to the folder's ledger."""
    with suppress(OSError), (folder / SHARED_MEMORY_LEDGER).open("a") as ledger:
        ledger.write(f"{pid}\n")


@dataclass
class Request:
    scenario: str  # a module of worker/, with `run(task, channel)`
    task: Any
    pip: str | None  # how the user would install what is missing, if the Python is theirs


@dataclass
class Event:
    """A line from the worker. Any of them counts as progress."""

    mark: bool = False  # have the counters read, and reply
    batch: tuple[float, int] | None = None  # its wait and its size
    imported: tuple[str, str] | None = None  # a module of the user's, and its digest
    forked: bool = False
    exit_code: int | None = None  # of a forked worker
    ending: Ending | None = None
    our_fault: bool = False


@dataclass
class Outcome(Ending):
    """What the runner learnt of one worker."""

    result: Any = None  # what the scenario returned, as JSON
    marks: list[Counters] = field(default_factory=list)
    # peaks[i] is the largest summed RSS seen from mark i up to and including mark i + 1.
    peaks: list[int] = field(default_factory=list)
    rss_bytes: int = 0  # the latest
    batches: list[tuple[float, int]] = field(default_factory=list)
    imported: dict[str, str] = field(default_factory=dict)
    refused_hosts: list[str] = field(default_factory=list)


class Verdict(BaseException):
    """Ends a worker with a status. Not an Exception, so that no library swallows it."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status
