"""Keeps a process for each env that has imported its library, so that workers need only fork.

They live in one folder, for as long as its owner does: a whole run, or else a single job.
"""

import fcntl
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from loaderbench.model.environment import Environment
from loaderbench.model.locations import WORKER_ENTRY
from loaderbench.model.plain import to_json
from loaderbench.model.protocol import SHARED_MEMORY_LEDGER, note_process
from loaderbench.model.records import digest
from loaderbench.system.scratch import IMPORTERS, scratch_folder
from loaderbench.system.shared_memory import sweep


def _common_folder() -> Path | None:
    """A cluster's job inherits the variable, but its node has no such folder."""
    name = os.environ.get(IMPORTERS, "")
    return Path(name) if os.path.isdir(name) else None


@contextmanager
def keeping_importers() -> Iterator[None]:
    """Keeps importers for the length of a job with many workers, unless the run does."""
    if _common_folder():
        yield
        return
    with scratch_folder() as os.environ[IMPORTERS]:
        try:
            yield
        finally:
            for folder in Path(os.environ.pop(IMPORTERS)).iterdir():
                Importer(folder).end()


@contextmanager
def importer_for(env: Environment) -> Iterator["Importer | None"]:
    """Locks the env's importer for one job, since its HOME and TMPDIR are fixed after its
    imports.
    """
    # NVML cannot count MIG devices, so an import that asks for CUDA would start it before the fork.
    is_on_mig = os.environ.get("CUDA_VISIBLE_DEVICES", "").startswith("MIG-")
    if is_on_mig or not (common := _common_folder()):
        yield None
        return
    (folder := common / digest(env, 8)).mkdir(exist_ok=True)
    with (folder / "lock").open("w+") as lock:
        try:
            while not _has_locked(lock.fileno()):
                time.sleep(0.05)
                os.pread(lock.fileno(), 1, 0)  # so that the watchdog sees no stall in our waiting
        except OSError:  # the filesystem has no locks, so no importer can be shared
            importer = None
        else:
            importer = Importer(folder)
        yield importer


def _has_locked(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


class Importer:
    def __init__(self, folder: Path) -> None:
        self.folder, self._requests, self._identity = folder, folder / "requests", folder / "pid"

    def process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError, psutil.NoSuchProcess):
            found = psutil.Process(int(self._identity.read_text()))
            if os.path.samefile(f"/proc/{found.pid}/fd/0", self._requests):  # ids are reused
                return found
        return None

    def start(self, python: str, variables: dict[str, str]) -> psutil.Process:
        if running := self.process():
            return running
        self._requests.unlink(missing_ok=True)
        os.mkfifo(self._requests, 0o600)
        with self._requests.open("r+b", buffering=0) as requests:
            started = subprocess.Popen(
                [python, WORKER_ENTRY],
                env=variables,
                cwd=self.folder,
                stdin=requests,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        started.returncode = 0  # it outlives this job on purpose, which Popen would warn of
        self._identity.write_text(str(started.pid))
        note_process(self.folder, started.pid)
        return psutil.Process(started.pid)

    def ask_to_fork(self, run_folder: Path, variables: dict[str, str]) -> None:
        """Asks for a worker through a pipe, so that no secret key reaches a disk."""
        with self._requests.open("r+b", buffering=0) as requests:
            requests.write(f"{to_json([run_folder, variables])}\n".encode())

    def end(self) -> None:
        if running := self.process():
            with suppress(psutil.Error):
                running.kill()
                running.wait(1)
        self._identity.unlink(missing_ok=True)
        sweep(self.folder / SHARED_MEMORY_LEDGER)
