"""The local folder in which a conversion is made, and the lock that keeps other commands out."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from loaderbench.sources.conversion.destinations import WRITER

_JOB_NAME = re.compile(r"[0-9a-f]{16}")
Guard = Callable[[Path, str], AbstractContextManager[None]]  # takes a lock, and its refusal


@contextmanager
def locked(work: Path, guard: Guard) -> Iterator[None]:
    """Holds the lock until all processes of this command have ended, also after a kill."""
    lock = work / "lock"
    with guard(lock, f"another conversion is working in {work}."):
        try:
            yield
        finally:
            if not _job_folders(work):
                (work / WRITER).unlink(missing_ok=True)
                lock.unlink(missing_ok=True)
                with suppress(OSError):  # it holds something that is not ours
                    work.rmdir()


def remove_jobs(work: Path, but: str = "") -> None:
    for folder in _job_folders(work):
        if folder.name != but:
            shutil.rmtree(folder)


def _job_folders(work: Path) -> list[Path]:
    return [each for each in work.glob("*") if _JOB_NAME.fullmatch(each.name) and each.is_dir()]
