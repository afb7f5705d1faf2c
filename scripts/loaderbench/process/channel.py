"""The child's end of the line to its supervisor. Runs inside a library's env."""

import json
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from loaderbench.records import Record, Status

REQUEST, EVENTS, REPLIES = "request.json", "events", "replies"
REASON_LENGTH = 500  # so that a message is one atomic write, whichever rank makes it
_LAST_FRAME = re.compile(r'^  File ".*\n(?:    .*\n)*', re.MULTILINE)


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
        # torch wraps a worker's error in its traceback, with the cause after the last frame.
        cause = " ".join(_LAST_FRAME.split(str(error))[-1].split())
        name = type(error).__name__
        named = cause if name in cause.partition(":")[0] else f"{name}: {cause}"
        raise Verdict(Status.FAILED, f"{named} (while {doing})") from error


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code} before it finished"
    name = f"signal {-code}"
    with suppress(ValueError):
        name = signal.Signals(-code).name
    hint = ", as the kernel does when memory runs out" if -code == signal.SIGKILL else ""
    return f"killed by {name} ({signal.strsignal(-code)}){hint}"


class Channel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.asks_for_marks = True  # of a node's ranks, only one does
        self._events = os.open(folder / EVENTS, os.O_WRONLY)
        self._replies = os.open(folder / REPLIES, os.O_RDONLY)

    def send(self, event: str, **fields: Any) -> None:
        line = json.dumps({"event": event, **fields}, ensure_ascii=False) + "\n"
        os.write(self._events, line.encode(errors="replace"))

    def progress(self) -> None:
        self.send("progress")

    def mark(self, wait: bool) -> None:
        """Have the counters read now. Only outside a timed window may the caller wait for that."""
        if self.asks_for_marks:
            self.send("mark", wait=wait)
            if wait:
                os.read(self._replies, 1)


def serve(work: Callable[[Record, Channel], None], reports_success: bool = True) -> NoReturn:
    """A rank reports only a failure: success is for torchrun to report, once all have ended."""
    channel = Channel(Path(sys.argv.pop()))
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
    if reports_success or ending["status"] != Status.OK:
        channel.send("end", **ending)
    # Libraries hang in their exit handlers; the supervisor ends what is left.
    os._exit(0)
