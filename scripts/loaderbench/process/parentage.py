"""Ties a process's life to its parent's. Linux only; runs inside a library's env too."""

import ctypes
import signal

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


def die_with_parent() -> None:
    """Covers the parent's SIGKILL, when no clean-up can run."""
    _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def adopt_orphans() -> None:
    """They come to us and not to init, so none escapes by a double fork."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1)
