"""Runs a loader's epochs as a training loop would, and has them recorded as an experiment."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

from loaderbench.diagnosis.events import BatchNotes, Delivery, Fingerprint, Sampling, Site, Start
from loaderbench.diagnosis.experiments.subject import length_of
from loaderbench.diagnosis.inspection.batches import sample_fingerprints, samples_in
from loaderbench.diagnosis.recording.journal import journal

AUDITED_BATCHES = 16  # of an iterable that is no DataLoader
_ids = count(-1, -1)  # of its epochs, apart from the recorder's


@dataclass
class Driver:
    """The recorder reads the experiment from it, and counts into it."""

    experiment: str = ""  # without one, nothing is recorded
    trains: bool = True
    is_cycled: bool = False
    sampling: Sampling | None = None  # in place of the loader's own
    reads: bool = True  # or only the sampler's keys are drawn
    begun: Any = None  # the DataLoader whose epoch began last
    data_loader: Any = None  # that gave the latest batch
    samples: int = 0
    batch_size: int = 0
    opens_images: bool = False

    @contextmanager
    def recording(
        self, experiment: str, sampling: Sampling | None = None, reads: bool = True
    ) -> Iterator[None]:
        self.experiment, self.sampling, self.reads = experiment, sampling, reads
        self.samples = self.batch_size = 0
        self.data_loader = None
        try:
            yield
        finally:
            self.experiment, journal().request = "", None
            journal().flush()

    def count(self, notes: BatchNotes) -> None:
        self.samples, self.batch_size = (
            self.samples + notes.samples,
            self.batch_size or notes.samples,
        )
        self.opens_images |= any(each.is_pillows for each in notes.seconds_by_place)

    def epoch(self, loader: Any) -> Iterator[Any]:
        """The loader's batches. If no DataLoader makes them, they are recorded here."""
        length, began, epoch = length_of(loader), time.monotonic(), 0
        for number, batch in enumerate(loader):
            if self.data_loader is None:
                epoch = epoch or self._start(began)
                self._deliver(epoch, began, self._notes_of(batch, number), None)
            yield batch
            began = time.monotonic()
            journal().request = (epoch, began) if epoch else None
        if self.data_loader is None:
            counts_samples = length and self.samples % length == 0
            self._deliver(
                epoch or self._start(began), began, None, None if counts_samples else length
            )

    def _start(self, moment: float) -> int:
        start = Start(
            epoch := next(_ids),
            Site((), experiment=self.experiment),
            moment,
            rank=int(os.environ.get("RANK") or 0),
            ranks=int(os.environ.get("WORLD_SIZE") or 1),
            sampling=Sampling("stream"),
            number=-1 - epoch,
        )
        journal().add(start)
        return epoch

    def _notes_of(self, batch: Any, number: int) -> BatchNotes:
        self.count(notes := BatchNotes(0, os.getpid(), samples_in(batch)))
        if number < AUDITED_BATCHES:
            fields = sample_fingerprints(batch, notes.samples)
            notes.fingerprints = [Fingerprint(None, None, each) for each in fields]
            if "torch" in sys.modules:
                from loaderbench.diagnosis.inspection.contents import ContentsCounter

                notes.contents = dict(ContentsCounter().count(batch, True, pictures=number < 2))
        return notes

    def _deliver(
        self, epoch: int, began: float, notes: BatchNotes | None, length: int | None
    ) -> None:
        now = time.monotonic()
        journal().add(Delivery(epoch, now, now - began, 0, True, False, length, notes))
