"""The child's end of the line to its supervisor. Runs inside a library's env."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from loaderbench.records import Record, Status

REQUEST = "request.json"
REASON_LENGTH = 500


class Verdict(BaseException):
    """Ends the child with a status. Not an Exception, so that no library swallows it."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@contextmanager
def blame_library(doing: str) -> Iterator[None]:
    """An error inside is the library's result; one outside is our fault and fails the run."""
    try:
        yield
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        # torch wraps a worker's error in its traceback, with the cause on the last line.
        lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [""]
        cause = lines[-1] if "Traceback" in str(error) else " ".join(lines)
        name = type(error).__name__
        named = cause if name in cause.partition(":")[0] else f"{name}: {cause}"
        raise Verdict(Status.FAILED, f"{named} (while {doing})") from error


class Channel:
    def __init__(self, folder: Path, events: int, replies: int) -> None:
        self.folder = folder
        self._events = events
        self._replies = replies

    def send(self, event: str, **fields: Any) -> None:
        os.write(self._events, json.dumps({"event": event, **fields}).encode() + b"\n")

    def progress(self) -> None:
        self.send("progress")

    def mark(self, wait: bool) -> None:
        """Have the counters read now. Only outside a timed window may the caller wait for that."""
        self.send("mark", wait=wait)
        if wait:
            os.read(self._replies, 1)


def serve(work: Callable[[Record, Channel], None]) -> NoReturn:
    folder, events, replies = sys.argv[1:]
    channel = Channel(Path(folder), int(events), int(replies))
    del sys.argv[1:]
    try:
        work(json.loads((channel.folder / REQUEST).read_text()), channel)
        ending = {"status": Status.OK, "reason": ""}
    except Verdict as verdict:
        ending = {"status": verdict.status, "reason": str(verdict)[:REASON_LENGTH]}
    except Exception:
        traceback.print_exc()
        ending = {"status": "harness fault", "reason": ""}
    sys.stdout.flush()
    sys.stderr.flush()
    channel.send("end", **ending)
    # Libraries hang in their exit handlers; the supervisor ends what is left.
    os._exit(0)
