"""A worker's end of the line to its runner."""

import os
import re
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loaderbench.model.plain import to_json
from loaderbench.model.protocol import EVENTS, REPLIES, Event, Verdict
from loaderbench.model.records import Status
from loaderbench_runtime.errors import Unsupported

PROGRESS_INTERVAL_S = 0.25
_LAST_FRAME = re.compile(r'^  File ".*\n(?:    .*\n)*', re.MULTILINE)


@contextmanager
def blame_library(doing: str) -> Iterator[None]:
    """An error inside is the library's result; one outside is our fault and fails the job."""
    try:
        yield
    except Unsupported as refusal:
        raise Verdict(Status.UNSUPPORTED, str(refusal)) from refusal
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        # torch wraps a worker's error in its traceback, with the cause after the last frame.
        cause = " ".join(_LAST_FRAME.split(str(error))[-1].split())
        name = type(error).__name__
        named = cause if name in cause.partition(":")[0] else f"{name}: {cause}"
        raise Verdict(Status.FAILED, f"{named} (while {doing})") from error


class Channel:
    def __init__(self, folder: Path, is_forked: bool = False) -> None:
        self.folder, self.is_forked = folder, is_forked
        self.asks_for_marks = True  # of a node's ranks, only one does
        self.reports_batches = False
        self._events, self._replies = (os.open(folder / n, os.O_RDWR) for n in (EVENTS, REPLIES))
        self._reported = 0.0

    def send(self, event: Event) -> None:
        line = to_json(event, ensure_ascii=False) + "\n"
        os.write(self._events, line.encode(errors="replace"))

    def progress(self) -> None:
        if (now := time.monotonic()) - self._reported > PROGRESS_INTERVAL_S:
            self._reported = now
            self.send(Event())

    def batch(self, wait_s: float, size: int) -> None:
        if self.reports_batches:
            self.send(Event(batch=(wait_s, size)))
        else:
            self.progress()

    def mark(self) -> None:
        """Waits while the counters are read."""
        if self.asks_for_marks:
            self.send(Event(mark=True))
            os.read(self._replies, 1)

    def close(self) -> None:
        os.close(self._events)
        os.close(self._replies)
