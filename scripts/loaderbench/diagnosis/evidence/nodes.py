"""The journals that a job's further nodes write into a shared folder, for one report."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loaderbench.diagnosis.events import Elsewhere, Event, Start
from loaderbench.diagnosis.evidence.journals import Journals
from loaderbench.diagnosis.examination import Progress

READ = "read"  # a file by which the node of rank 0 shows that it sees the folder
PATIENCE_S = 30


class Nodes:
    def __init__(self, shared: Path, own_name: str) -> None:
        """Processes that no `watch` of their node has started write under `own_name`."""
        self._shared, self._readers = shared, dict[str, Journals]()
        self._wanted, self._began = {own_name}, time.monotonic()
        self._sent_to, self._sent_at = "", 0.0
        self.are_reported_elsewhere = False

    def note(self, event: Event) -> None:
        if isinstance(event, Elsewhere) and not self._sent_to:
            self._sent_to, self._sent_at = event.job, time.monotonic()
        elif isinstance(event, Start) and event.rank == 0 and event.ranks > 1:
            self._wanted.add(event.job)

    @property
    def has_others(self) -> bool:
        return bool(self._readers or self._sent_to)

    def new_events(self, has_ended: bool) -> Iterator[tuple[str, Event | Progress]]:
        if self._sent_to and self._sent_to not in self._wanted:
            self.are_reported_elsewhere |= (self._shared / self._sent_to / READ).exists()
            is_late = has_ended or time.monotonic() > self._sent_at + PATIENCE_S
            if is_late and not self.are_reported_elsewhere:  # so the folder is not shared
                self._wanted.add(self._sent_to)
        for name in self._wanted - self._readers.keys():
            if (folder := self._shared / name).is_dir() and folder.stat().st_uid == os.getuid():
                (folder / READ).touch()
                self._readers[name] = Journals(folder, is_shared=True)
        for reader in self._readers.values():
            for process, event in reader.new_events():
                if getattr(event, "moment", self._began) >= self._began:  # or of an earlier job
                    yield process, event

    def clean_up(self) -> None:
        for name in self._readers:
            shutil.rmtree(self._shared / name, ignore_errors=True)
        with suppress(OSError):
            self._shared.rmdir()
