"""Makes up the events of a job, with a clock of their own, for tests that need no process."""

from collections import Counter
from itertools import count

from loaderbench.diagnosis.detectors import findings_of
from loaderbench.diagnosis.events import (
    BatchNotes,
    BatchProbe,
    DatasetFacts,
    Delivery,
    Fingerprint,
    Sampling,
    Site,
    Start,
)
from loaderbench.diagnosis.evidence.loaders import job_of
from loaderbench.diagnosis.evidence.tally import JobTally

BATCH = 8


def shuffled(seed, length=96):
    return sorted(range(length), key=lambda key: hash((seed, key, 0.5)) % 9973)


def drew(state, name="torch", **facts):
    """The probes of a worker's first two batches, whose generator went on from this state."""
    facts = {"reseeded": [], "epoch_values": {}, "changed_in_place": "", "cores": [0, 1]} | facts
    step = int(state is not None)
    states = [{name: (state or 0) + step * n} for n in range(3)]
    return [BatchProbe(states[n], states[n + 1], **facts) for n in range(2)]


class Recorded:
    def __init__(self):
        self.tally, self.now, self._ids, self._epochs = JobTally(0), 0.0, count(), Counter()

    def epoch(self, keys, line="train.py:1", sample=lambda key: (key,), probes=(), **facts):
        """`probes` has a list for each worker, to which batches go in turn.

        `notes` and `delivery` have more facts for each batch, and the others are the start's.
        """
        noted, delivered, length = (
            facts.pop("notes", {}),
            facts.pop("delivery", {}),
            facts.pop("length", None),
        )
        facts = {"dataset": DatasetFacts(96), "sampling": Sampling(batch_size=BATCH)} | facts
        is_left = facts.pop("is_left", False)  # without asking for a batch past the last
        rank, trains = facts.get("rank", 0), "train" in line
        start = Start(
            next(self._ids), Site((line,)), self.now, number=self._epochs[line, rank], **facts
        )
        self._epochs[line, rank] += 1
        self.tally.add(str(rank), start)
        is_stream, workers = start.sampling.kind == "stream", max(1, start.workers)
        for number, first in enumerate(range(0, len(keys), BATCH)):
            batch, (turn, worker) = list(keys[first : first + BATCH]), divmod(number, workers)
            notes = BatchNotes(worker, 0, len(batch), None if is_stream else batch, **noted)
            notes.fingerprints = [
                Fingerprint(None if is_stream else k, None, sample(k)) for k in batch
            ]
            notes.probe = probes[worker][turn] if probes and turn < 2 else None
            self._deliver(start, notes, trains, trains and number > 0, length, delivered)
        if not is_left:
            self._deliver(start, None, trains, trains and bool(keys), length, delivered)
        return self

    def _deliver(self, start, notes, trains, has_stepped, length, facts):
        self.now += 1
        delivery = Delivery(start.epoch, self.now, 0, 0, has_stepped, not trains, length, notes)
        vars(delivery).update(facts)
        self.tally.add(str(start.rank), delivery)

    def findings(self):
        return findings_of(job_of(self.tally))

    def faults(self):
        return [each.detector for each in self.findings() if each.is_fault]
