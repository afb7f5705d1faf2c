"""What both the harness and its workers need of the kernel."""

import ctypes
import os
import signal
from contextlib import suppress
from pathlib import Path

SHARED_MEMORY = Path("/dev/shm")
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


def die_with_parent() -> None:
    """Has the kernel kill this process with its parent, also after a SIGKILL."""
    _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def adopt_orphans() -> None:
    """Makes orphaned descendants our children, so that none escapes by a double fork."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code} before it finished"
    name = f"signal {-code}"
    with suppress(ValueError):
        name = signal.Signals(-code).name
    hint = ", as the kernel does when memory runs out" if -code == signal.SIGKILL else ""
    return f"killed by {name} ({signal.strsignal(-code)}){hint}"


def flush_filesystem(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if _libc.syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(descriptor)


def files_under(folder: Path) -> list[Path]:
    return [Path(parent, name) for parent, _folders, names in os.walk(folder) for name in names]
