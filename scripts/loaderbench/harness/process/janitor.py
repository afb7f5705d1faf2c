"""Outlives a run, however that ends, and removes its processes and scratch files."""

import atexit
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from loaderbench.errors import UserError
from loaderbench.model.locations import JOB_ENTRY, this_python
from loaderbench.model.protocol import SHARED_MEMORY_LEDGER, order
from loaderbench.system.locks import try_lock
from loaderbench.system.scratch import IMPORTERS, RUN_MARK, scratch_prefix
from loaderbench.system.shared_memory import sweep

LOCK = Path(".snakemake", "loaderbench.lock")
GRACE_S = 8


def claim_folder() -> None:
    """Locks the working folder. Unlike Snakemake's lock, this one goes after a killed run."""
    run = ExitStack()
    refusal = f"another run is at work in {Path.cwd()}. Wait for it, or use --directory."
    run.enter_context(guarded_by_janitor(LOCK, refusal))
    os.environ[IMPORTERS] = tempfile.mkdtemp(prefix=scratch_prefix(os.environ[RUN_MARK]))
    atexit.register(run.close)


@contextmanager
def guarded_by_janitor(lock: Path, refusal: str) -> Iterator[None]:
    """The janitor holds the lock until every process that was started inside has ended."""
    mark = secrets.token_hex(3)
    with _acquired(lock, refusal) as held:
        janitor = subprocess.Popen(
            [*this_python(), JOB_ENTRY, order(f"{__name__}.clean_up_after", mark=mark)],
            stdin=subprocess.PIPE,
            pass_fds=[held.fileno()],
            start_new_session=True,
        )
    os.environ[RUN_MARK] = mark
    try:
        yield
    finally:
        del os.environ[RUN_MARK]
        janitor.communicate(b"done")


def _acquired(lock: Path, refusal: str) -> IO[str]:
    """Waits for as long as the janitor of a killed run may need."""
    deadline = time.monotonic() + GRACE_S + 4
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError), ExitStack() as closing:  # its holder may remove it
            lock.parent.mkdir(parents=True, exist_ok=True)
            file = closing.enter_context(lock.open("a"))
            if try_lock(file) and os.path.samestat(os.fstat(file.fileno()), lock.stat()):
                closing.pop_all()
                return file
        time.sleep(0.2)
    raise UserError(refusal)


def clean_up_after(mark: str) -> None:
    """Waits until the run closes this process's standard input."""
    was_killed = not sys.stdin.buffer.read()
    _end_processes(mark)
    for folder in Path(tempfile.gettempdir()).glob(f"{scratch_prefix(mark)}*"):
        for ledger in list(folder.rglob(SHARED_MEMORY_LEDGER)):
            sweep(ledger)
        shutil.rmtree(folder, ignore_errors=True)
    if was_killed:
        with suppress(OSError):  # its terminal may be gone too
            print(
                "loaderbench: the run was killed, and its processes have been ended. "
                "The same command carries on.",
                file=sys.stderr,
            )


def _end_processes(mark: str) -> None:
    """Ends the run's processes, giving supervisors time to clean up first."""
    deadline = time.monotonic() + GRACE_S
    asked: set[psutil.Process] = set()
    while (marked := _marked(mark)) and time.monotonic() < deadline + GRACE_S:
        is_late = time.monotonic() > deadline
        for process in marked if is_late else marked - asked:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL if is_late else signal.SIGTERM)
        asked |= marked
        time.sleep(0.1)


def _marked(mark: str) -> set[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(RUN_MARK) == mark:
                found.add(process)
    return found
