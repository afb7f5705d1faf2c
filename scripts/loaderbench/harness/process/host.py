"""The machine that a measurement ran on."""

import platform
from contextlib import suppress
from pathlib import Path

import psutil

from loaderbench.harness.process.gpus import gpu_names
from loaderbench.model.plain import Document
from loaderbench.model.records import Host, digest
from loaderbench.system.limits import usable_cores, usable_memory


def describe_host() -> Host:
    hardware: Document = {
        "cpu": _cpu_model(),
        "cores": usable_cores(),
        "memory_gib": round(usable_memory() / 2**30),
        "architecture": platform.machine(),
        "gpus": gpu_names(),
    }
    system = platform.system()
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return Host(digest(hardware, 8), **hardware, system=system, kernel=platform.release())


def filesystem_type(path: Path) -> str:
    resolved = path.resolve()
    mounts = [
        mount
        for mount in psutil.disk_partitions(all=True)
        if resolved.is_relative_to(mount.mountpoint)
    ]
    # Of two mounts on one point, the later hides the earlier.
    deepest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return deepest.fstype if deepest else "unknown"


def _cpu_model() -> str:
    fields: dict[str, str] = {}
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        name, _, value = line.partition(":")
        fields.setdefault(name.strip(), value.strip())
    # Virtual machines often hide the model's name, and its numbers then tell generations apart.
    numbers = [f"{name} {fields[name]}" for name in ("cpu family", "model") if name in fields]
    name = fields.get("model name") or fields.get("CPU part") or "unknown"
    return f"{name} ({', '.join(numbers)})" if numbers else name
