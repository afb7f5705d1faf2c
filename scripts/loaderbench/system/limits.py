"""The cores and the memory that this process may use, within its container or its Slurm job."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

PROC = Path("/proc/self")


def usable_cores() -> int:
    quotas = [len(os.sched_getaffinity(0))]
    for folder in _cgroups("cpu"):
        quota = _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        quotas += [math.ceil(quota[0] / quota[1])] if len(quota) == 2 else []
    return min(quotas)


def usable_memory() -> int:
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = [limit for folder in _cgroups("memory") for limit in _numbers(folder, *names)]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def is_memory_short() -> bool:
    """Whether under a twentieth of the machine's memory is still available."""
    total, _free, available = map(int, Path("/proc/meminfo").read_text().split()[1:8:3])
    return available < total / 20


def _numbers(folder: Path, *names: str) -> list[int]:
    """The files of both versions of cgroups are named. No limit is written as `max` or -1."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (folder / name).read_text().split()
    return [int(word) for word in words if word.isdecimal()]


def _cgroups(controller: str) -> Iterator[Path]:
    """Yields our own cgroup and all above it, since the tightest limit holds."""
    with suppress(OSError):
        lines = (line.split(":", 2) for line in (PROC / "cgroup").read_text().splitlines())
        own = {name: PurePath(path) for _id, names, path in lines for name in names.split(",")}
        for mount in (PROC / "mountinfo").read_text(errors="replace").splitlines():
            fields, _, kind = (part.split() for part in mount.partition(" - "))
            name = "" if kind[0] == "cgroup2" else controller
            if name in own and kind[0].startswith("cgroup") and name in ("", *kind[-1].split(",")):
                root, point = fields[3:5]
                inner = (
                    own[name].relative_to(root) if own[name].is_relative_to(root) else PurePath()
                )
                yield from (Path(point, each) for each in (inner, *inner.parents))
