"""Removes what a killed child leaves in /dev/shm, where it would hold memory until a reboot."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SHARED_MEMORY = Path("/dev/shm")
# Only names that give their process: any other new file may be some other program's.
_NAMED_BY_PID = re.compile(r"(?:torch|__KMP_REGISTERED_LIB)_(\d+)_")


@contextmanager
def sweeping_shared_memory() -> Iterator[None]:
    before = _names()
    try:
        yield
    finally:
        for name in _names() - before - _mapped_names():
            owner = _NAMED_BY_PID.match(name)
            if owner and not psutil.pid_exists(int(owner[1])):
                with suppress(OSError):
                    (SHARED_MEMORY / name).unlink()


def _names() -> set[str]:
    return set(os.listdir(SHARED_MEMORY)) if SHARED_MEMORY.is_dir() else set()


def _mapped_names() -> set[str]:
    """A tensor outlives the worker that made it, so another program's may still be in use."""
    names = set()
    for maps in Path("/proc").glob("[0-9]*/maps"):
        with suppress(OSError):
            names |= set(re.findall(rf"{SHARED_MEMORY}/(\S+)", maps.read_text(errors="replace")))
    return names
