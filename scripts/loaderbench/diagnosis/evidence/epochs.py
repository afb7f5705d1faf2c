"""What is kept of a loader's audited epochs, for the audit to judge."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

from loaderbench.diagnosis.events import (
    LONGEST_PEEK,
    BatchProbe,
    DatasetFacts,
    Delivery,
    Fingerprint,
    Start,
)

MOST_KEYS = 20_000_000  # of one rank's epoch; past these, its samples are not counted
MOST_FINGERPRINTS = 16_384


@dataclass
class WorkerEvidence:
    fingerprints: list[Fingerprint] = field(default_factory=list)
    probes: list[BatchProbe] = field(default_factory=list)
    samples: int = 0

    @property
    def used(self) -> set[str]:
        """The generators that it drew from for each of its first batches, and not only once."""
        return set.intersection(*(each.used for each in self.probes)) if self.probes[1:] else set()

    @property
    def reseeded(self) -> set[str]:
        return {name for probe in self.probes for name in probe.reseeded}

    @property
    def changed_in_place(self) -> set[str]:
        return {probe.changed_in_place for probe in self.probes} - {""}


@dataclass
class Epoch:
    start: Start
    dataset: DatasetFacts
    batches: int = 0
    length: int | None = None
    has_ended: bool = False
    has_trained: bool = False
    untrained: int = 0  # the batches that came before its first step
    is_evaluating: bool = True
    keys: "array[int] | None" = field(default_factory=lambda: array("q"))
    workers: dict[int, WorkerEvidence] = field(default_factory=dict)
    fingerprinted: int = 0
    follows: Start | None = None  # the epoch of training that its process was last in

    def add(self, delivery: Delivery) -> None:
        self.length, notes = delivery.length, delivery.notes
        self.has_trained |= delivery.has_stepped
        if notes is None:
            self.has_ended = True
            return
        self.batches, self.untrained = self.batches + 1, self.untrained + (not self.has_trained)
        self.is_evaluating &= delivery.is_evaluating
        if notes.keys is None or self.keys is None or len(self.keys) > MOST_KEYS:
            self.keys = None
        else:
            self.keys.extend(key if abs(key) < 2**63 else -1 for key in notes.keys)
        worker = self.workers.setdefault(notes.worker, WorkerEvidence())
        worker.samples += notes.samples
        worker.probes += [notes.probe] if notes.probe else []
        if self.fingerprinted < MOST_FINGERPRINTS:
            worker.fingerprints += [
                e._replace(is_rounded=notes.is_faster) for e in notes.fingerprints
            ]
            self.fingerprinted += len(notes.fingerprints)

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
    def fingerprints(self) -> list[Fingerprint]:
        return [each for worker in self.workers.values() for each in worker.fingerprints]


def is_never_told_its_epoch(epochs: Sequence[Epoch]) -> bool:
    """Whether the dataset has an epoch, which stays the same."""
    values = [each.start.epoch_values for each in epochs]
    has_epoch = any(name.endswith("epoch") for name in values[0])
    return has_epoch and all(each == values[0] for each in values)


def workers_miss_the_epoch(epochs: Sequence[Epoch]) -> bool:
    first, last = epochs[0], epochs[-1]
    if not last.start.is_persistent or not last.first_worker.probes:
        return False
    was, now = first.start.epoch_values, last.start.epoch_values
    in_worker = last.first_worker.probes[0].epoch_values
    changed = [name for name in now if now[name] != was.get(name)]
    return bool(changed) and all(in_worker.get(name) == was.get(name) for name in changed)
