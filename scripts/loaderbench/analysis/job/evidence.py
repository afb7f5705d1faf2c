"""What is kept of a loader's audited epochs, for the audit to judge."""

from array import array
from dataclasses import dataclass, field

from loaderbench.model.watching import LONGEST_PEEK, DatasetFacts, Delivery, Printed, Probe, Start

MOST_KEYS = 20_000_000  # of one rank's epoch; past these, its samples are not counted
MOST_PRINTS = 16_384


@dataclass
class WorkerEvidence:
    prints: list[Printed] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    samples: int = 0

    @property
    def used(self) -> set[str]:
        """The generators that it drew from for each of its first batches, and not only once."""
        return set.intersection(*(each.used for each in self.probes)) if self.probes[1:] else set()


@dataclass
class Epoch:
    start: Start
    dataset: DatasetFacts
    batches: int = 0
    length: int | None = None
    has_ended: bool = False
    has_trained: bool = False
    is_evaluating: bool = True
    keys: "array[int] | None" = field(default_factory=lambda: array("q"))
    workers: dict[int, WorkerEvidence] = field(default_factory=dict)
    printed: int = 0
    follows: Start | None = None  # the epoch of training that its process was last in

    def add(self, delivery: Delivery) -> None:
        self.length, notes = delivery.length, delivery.notes
        self.has_trained |= delivery.has_stepped
        if notes is None:
            self.has_ended = True
            return
        self.batches += 1
        self.is_evaluating &= delivery.is_evaluating
        if notes.keys is None or self.keys is None or len(self.keys) > MOST_KEYS:
            self.keys = None
        else:
            self.keys.extend(key if abs(key) < 2**63 else -1 for key in notes.keys)
        worker = self.workers.setdefault(notes.worker, WorkerEvidence())
        worker.samples += notes.samples
        worker.probes += [notes.probe] if notes.probe else []
        if self.printed < MOST_PRINTS:
            worker.prints += notes.prints
            self.printed += len(notes.prints)

    @property
    def is_whole(self) -> bool:
        """Lightning leaves an epoch after its last batch, without asking for another."""
        if self.start.sampling.kind in ("once", "choice") and self.length is not None:
            return self.batches == self.length  # one that was resumed in its middle is shorter
        return self.has_ended or self.batches == self.length

    @property
    def is_peek(self) -> bool:
        return self.batches <= LONGEST_PEEK and not self.is_whole

    @property
    def first_worker(self) -> WorkerEvidence:
        return self.workers.get(0) or WorkerEvidence()

    @property
    def prints(self) -> list[Printed]:
        return [each for worker in self.workers.values() for each in worker.prints]
