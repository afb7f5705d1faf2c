"""Reads the events of a job's processes from their journals, and removes finished files."""

import json
import os
import pickle
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from loaderbench.diagnosis.events import SIZE_BYTES, TROUBLES, Delivery, Event, Start, Trouble
from loaderbench.diagnosis.examination import Progress


class Journals:
    def __init__(self, folder: Path, is_shared: bool = False) -> None:
        self._folder, self._offsets = folder, dict[str, int]()
        self._troubles = -1
        if not is_shared:  # a pipe does not reach another node
            with suppress(FileExistsError):
                os.mkfifo(folder / TROUBLES, 0o600)
            self._troubles = os.open(folder / TROUBLES, os.O_RDWR | os.O_NONBLOCK)

    def __del__(self) -> None:
        with suppress(OSError):
            os.close(self._troubles)

    def new_events(self) -> Iterator[tuple[str, Event | Progress]]:
        """Yields each with the name of its process."""
        lines = []
        with suppress(OSError):  # first, so that they follow all that was written before
            lines = os.read(self._troubles, 2**20).splitlines()
        names = (each.split(".") for each in os.listdir(self._folder) if "." in each)
        files = sorted((stem, int(number)) for stem, number in names)
        for stem, number in files:
            path = self._folder / f"{stem}.{number}"
            yield from ((stem, event) for event in self._read(path))
            if (stem, number + 1) in files:
                path.unlink()
                self._offsets.pop(path.name, None)
        yield from ((stem, Trouble(*parts)) for stem, parts in map(json.loads, lines))

    def _read(self, path: Path) -> Iterator[Event | Progress]:
        offset = self._offsets.get(path.name, 0)
        with path.open("rb") as file:
            file.seek(offset)
            while len(head := file.read(SIZE_BYTES)) == SIZE_BYTES:
                if len(pickled := file.read(size := int.from_bytes(head, "little"))) < size:
                    return
                self._offsets[path.name] = file.tell()
                yield from _by_our_clock(*pickle.loads(pickled))


def _by_our_clock(node: str, offset_s: float, events: list[Any]) -> list[Any]:
    """`offset_s` is from that node's monotonic clock to the time of day."""
    for event in events if node != os.uname().nodename else ():
        if isinstance(event, Start | Delivery):
            event.moment += offset_s - (time.time() - time.monotonic())
        if isinstance(event, Start):
            event.is_elsewhere = True
    return events
