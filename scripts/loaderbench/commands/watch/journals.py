"""Reads the events of a job's processes from their journals, and removes finished files."""

import os
import pickle
from collections.abc import Iterator
from pathlib import Path

from loaderbench.model.watching import SIZE_BYTES, Event


class Journals:
    def __init__(self, folder: Path) -> None:
        self._folder, self._offsets = folder, dict[str, int]()

    def new_events(self) -> Iterator[tuple[str, Event]]:
        """Yields each with the name of its process."""
        files = sorted(
            (stem, int(n)) for stem, n in (e.split(".") for e in os.listdir(self._folder))
        )
        for stem, number in files:
            path = self._folder / f"{stem}.{number}"
            yield from ((stem, event) for event in self._read(path))
            if (stem, number + 1) in files:
                path.unlink()
                self._offsets.pop(path.name, None)

    def _read(self, path: Path) -> Iterator[Event]:
        offset = self._offsets.get(path.name, 0)
        with path.open("rb") as file:
            file.seek(offset)
            while len(head := file.read(SIZE_BYTES)) == SIZE_BYTES:
                if len(pickled := file.read(size := int.from_bytes(head, "little"))) < size:
                    return
                self._offsets[path.name] = file.tell()
                yield from pickle.loads(pickled)
