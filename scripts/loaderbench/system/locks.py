"""Locks on files, which some filesystems lack, as Lustre does unless it is mounted with them."""

import errno
import fcntl
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_READ_ONLY = (errno.EROFS, errno.EACCES)


def try_lock(file: IO[str], wait: bool = False) -> bool:
    """Locks a file, or returns False if it is held. Without locks, it warns and returns True."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        folder = Path(file.name).resolve().parent
        print(f"loaderbench: {folder} has no locks. Start one run at a time.", file=sys.stderr)
    return True


@contextmanager
def building(lock: Path) -> Iterator[None]:
    """Takes turns with other runs that build in the cache. A read-only cache needs no lock."""
    with ExitStack() as held:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            file = held.enter_context(lock.open("w"))
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
        else:
            if not try_lock(file):
                print(f"Waiting for another run that builds in {lock.parent}.", file=sys.stderr)
                try_lock(file, wait=True)
        yield
