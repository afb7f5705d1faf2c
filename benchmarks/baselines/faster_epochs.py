"""Prints the cost of one epoch as JSON. Arguments: a folder, a pipeline, and any of the words
`faster`, `exact`, `bare` (no TurboJPEG), `cached` (the second epoch) and `slow` (to open).
"""

import builtins
import io
import json
import os
import sys
import time
from typing import Any

import pipelines

from loaderbench_runtime import faster
from loaderbench_runtime.images import turbo

OPEN_S = 0.02
folder, pipeline, *ways = sys.argv[1:]
quick_open = io.open


def slow_open(file: Any, *others: Any, **keywords: Any) -> Any:
    if str(file).startswith(folder):
        time.sleep(OPEN_S)
    return quick_open(file, *others, **keywords)


def cpu_seconds() -> float:
    """Of this process and of its workers, which end with an epoch."""
    return sum(os.times()[:4])


if "bare" in ways:
    turbo.turbojpeg = lambda: None  # type: ignore[assignment]
if "slow" in ways:
    builtins.open = io.open = slow_open
loader = getattr(pipelines, pipeline)(folder)
if "faster" in ways:
    pixels = "exact" if "exact" in ways else "rounded"
    loader = faster(loader, cache_gb=8 * ("cached" in ways), pixels=pixels)
for _epoch in range(2 if "cached" in ways else 1):
    started, cpu_s = time.perf_counter(), cpu_seconds()
    samples = sum(len(labels) for _images, labels in loader)
    cpu_ms, rate = (
        1000 * (cpu_seconds() - cpu_s) / samples,
        samples / (time.perf_counter() - started),
    )
print(json.dumps({"cpu_ms": cpu_ms, "rate": rate}))
