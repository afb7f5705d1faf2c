"""Tells a machine that ran out of memory or space from a library at fault."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from loaderbench.errors import disk_full
from loaderbench.system.linux import SHARED_MEMORY

NEARLY_FULL_BYTES = 2**20
_NO_SPACE = re.compile(r"No space left on device|Disk quota exceeded|os error 28")
_SHARED_MEMORY = re.compile(
    r"(</torch_|shared memory\(shm\)|/dev/shm).*No space|(insufficient|out of) shared memory"
    r"|unable to (allocate shared memory|(resize|write to) file </torch_)"
)
_CAUSE = re.compile(r"\w(Error|Exception)\b|what\(\)|Assertion|panicked at|^\W*(?i:error|fatal):")
_SAYS_NO_CAUSE = re.compile(
    r"killed by|exited with|exited unexpectedly|no progress for|not done in"
)


class Shortages:
    """Watches for a lack of memory or space while a child has its HOME and TMPDIR in `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._folders = [Path.cwd(), scratch.parent]
        self._oom_kills = oom_kills()

    def explain(self, reason: str, log: str) -> str:
        """The reason for a child's bad end. A full disk is no result, and ends the job."""
        text = f"{reason}\n{log}"
        if _SHARED_MEMORY.search(text) or _is_full(SHARED_MEMORY):
            size = shutil.disk_usage(SHARED_MEMORY).total / 1e6
            return (
                f"{SHARED_MEMORY} is too small at {size:,.0f} MB. Enlarge it (Docker's "
                f"--shm-size), or lower batch_size or workers: {reason}"
            )
        if _NO_SPACE.search(text) or any(map(_is_full, self._folders)):
            raise disk_full(*self._folders)
        if oom_kills() > self._oom_kills:
            return f"memory ran out, and the kernel killed a process: {reason}"
        if "killed by signal: Killed" in text:
            return f"a worker got SIGKILL, as it does when memory runs out: {reason}"
        causes = [line for line in log.splitlines() if _CAUSE.search(line)]
        if causes and _SAYS_NO_CAUSE.search(reason):
            return f"{reason}; its log says: {' '.join(causes[-1].split())[:300]}"
        return reason


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        return usage.total > 0 and usage.free < NEARLY_FULL_BYTES
    return False


def oom_kills() -> int:
    with suppress(OSError):
        return sum(map(int, re.findall(r"oom_kill (\d+)", Path("/proc/vmstat").read_text())))
    return 0
