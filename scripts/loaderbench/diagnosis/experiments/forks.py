"""Runs the user's code in forks, without harm to the files that it holds open."""

import gc
import io
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from loaderbench.diagnosis.inspection.open_files import file_positions
from loaderbench.diagnosis.recording.journal import journal

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_written: "WeakSet[Any]" = WeakSet()


def note_written_files() -> None:
    """Has them flushed before each fork, or every child would write their buffers once more."""
    _written.update(each for each in gc.get_objects() if type(each) in _BUFFERED)


def _flush() -> None:
    for file in list(_written):
        with suppress(OSError, ValueError, RuntimeError):
            if file.writable():
                file.flush()


os.register_at_fork(before=_flush)


def in_a_fork(work: Callable[[], Any]) -> Any:
    """Does work that must leave the dataset as it is. A crash gives None."""

    def send_result() -> None:
        sys.modules["torch"].set_num_threads(1)  # as in a worker; a fork has lost OpenMP's threads
        result = work()
        journal().flush()
        _flush()  # so that a log does not end in the middle of a line
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # or torch would raise at their deaths
        for worker in multiprocessing.active_children():
            worker.kill()
        sender.send(result)

    context, positions = multiprocessing.get_context("fork"), file_positions()
    receiver, sender = context.Pipe(duplex=False)
    fork = context.Process(target=send_result)
    fork.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        fork.kill()
        fork.join()
        for descriptor, inode in positions.keys() & file_positions():  # which the fork shared
            with suppress(OSError):
                os.lseek(descriptor, positions[descriptor, inode], os.SEEK_SET)
