"""Says where a loader waits that has stopped giving batches."""

import faulthandler
import multiprocessing
import os
import signal
import tempfile
import time
import traceback
from contextlib import suppress

from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.worker.inspection.blame import users_frames

_ASK = signal.SIGUSR2


class StackDumps:
    """A file into which workers that are forked from now on write their stacks when asked."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        faulthandler.register(_ASK, self._file, all_threads=False)

    def innermost_frames(self) -> list[str]:
        frames = []
        for worker in multiprocessing.active_children():
            self._file.truncate(0)
            with suppress(OSError):
                os.kill(worker.pid or 0, _ASK)
            time.sleep(0.02)
            self._file.seek(0)
            # What lies past the worker's loop is the stack of the process that forked it.
            frames += users_frames(self._file.read().partition("_worker_loop")[0])[:1]
        return frames


def hang_finding(
    interruption: BaseException, dumps: StackDumps, waited_s: float, samples: int
) -> Finding:
    own = users_frames("".join(traceback.format_tb(interruption.__traceback__)))
    places = dumps.innermost_frames() or own[-1:]
    where = f" It waits at {places[0]}." if places else ""
    return faults.HANGS.found(samples=samples, seconds=waited_s, where=where)
