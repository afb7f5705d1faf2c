"""Removes what a killed worker leaves in /dev/shm, where it would hold memory until a reboot.

Other containers may share that folder while their processes are hidden from us. So a file is
removed only on evidence that it is ours, which a ledger collects while the worker lives.
"""

import fcntl
import os
import re
import signal
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from loaderbench.system.linux import SHARED_MEMORY

_KNOWN_NAMES = r"torch_\d+_|sem\.mp-"  # tensors on their way, and semaphores of spawned workers
# An env's variable, with a pattern for the segments that its library keeps mapped while it lives.
LIBRARYS_OWN = "LOADERBENCH_SHARED_MEMORY"
MOST_LOOKS = 3  # for one file; reading a process's mappings holds it up for a moment


class Ledger:
    """A file with a line for each of our processes, and for each new file that they hold.

    It lies in a scratch folder, so that the janitor can sweep after a job that was killed.
    """

    def __init__(self, path: Path, variables: Mapping[str, str]) -> None:
        self._path, self._pids, self._looks = path, set[int](), Counter[int]()
        self._names = re.compile(
            "|".join(filter(None, [_KNOWN_NAMES, variables.get(LIBRARYS_OWN)]))
        )
        self._settled = set(self._files())  # the inodes of earlier files, and of those noted

    def note(self, processes: Iterable[psutil.Process], is_last: bool = False) -> None:
        pids = {process.pid for process in processes}
        lines = [f"{pid}\n" for pid in pids - self._pids]
        self._pids |= pids
        new = {inode: name for inode, name in self._files().items() if inode not in self._settled}
        if any(is_last or self._looks[inode] < MOST_LOOKS for inode in new):
            self._looks.update(new.keys())
            ours = new.keys() & _held_by(pids)
            lines += [f"{inode} {new[inode]}\n" for inode in ours]
            self._settled |= ours
        if lines:
            with suppress(OSError), self._path.open("a") as file:
                file.writelines(lines)

    def _files(self) -> dict[int, str]:
        with suppress(OSError), os.scandir(SHARED_MEMORY) as entries:
            return {each.inode(): each.name for each in entries if self._names.match(each.name)}
        return {}


def _held_by(pids: Iterable[int]) -> set[int]:
    """The inodes of the files that they have mapped, or have opened and not yet mapped."""
    inodes = set[int]()
    for pid in pids:
        with suppress(OSError):
            maps = Path(f"/proc/{pid}/maps").read_text(errors="replace")
            inodes.update(map(int, re.findall(rf"(\d+) +{SHARED_MEMORY}/", maps)))
            for link in list(Path(f"/proc/{pid}/fd").iterdir()):
                with suppress(OSError):
                    if link.readlink().parent == SHARED_MEMORY:
                        inodes.add(link.stat().st_ino)
    return inodes


def sweep(ledger: Path) -> None:
    """Removes the ledger's files. Call it once its processes have ended."""
    if not ledger.exists():
        return
    for line in ledger.read_text().splitlines():
        number, _space, name = line.partition(" ")
        with suppress(OSError, ValueError):
            if name:
                _remove_if_unused(SHARED_MEMORY / name, int(number))
            elif _has_ended(int(number)):  # OpenMP registers each process, and maps nothing
                (SHARED_MEMORY / f"__KMP_REGISTERED_LIB_{number}_{os.getuid()}").unlink()
    ledger.unlink(missing_ok=True)


def _has_ended(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def _remove_if_unused(path: Path, inode: int) -> None:
    """A worker may have mapped another program's file, as Mosaic does to compare its own.

    The kernel grants a write lease only if no process in any namespace has the file open or mapped.
    """
    with path.open("rb") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease's SIGIO would end us
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        if os.fstat(file.fileno()).st_ino == inode:
            path.unlink()
