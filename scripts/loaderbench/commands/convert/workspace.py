"""The local folder in which a conversion is made, and the lock that keeps other commands out."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loaderbench.harness.convert.destinations import WRITER
from loaderbench.harness.process.janitor import guarded_by_janitor

_JOB_NAME = re.compile(r"[0-9a-f]{16}")


@contextmanager
def locked(work: Path) -> Iterator[None]:
    """Holds the lock until all processes of this command have ended, also after a kill."""
    lock = work / "lock"
    with guarded_by_janitor(lock, f"another conversion is working in {work}."):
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
