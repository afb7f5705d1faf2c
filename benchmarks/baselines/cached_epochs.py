"""Prints the CPU time of one pipeline's epochs as JSON, for each way to run it, taken in turns.

Arguments: the benchmark's folder, a function of media_pipelines.py, and the rounds.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import media_pipelines

from loaderbench_runtime import faster


def epoch_ms(loader: Any) -> float:
    """For each sample, of this process and of its workers, which end with an epoch."""
    before = sum(os.times()[:4])
    for _batch in loader:
        pass
    return 1000 * (sum(os.times()[:4]) - before) / len(loader.dataset)


folder, name, rounds = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
if not (folder / "0.npz").exists():
    media_pipelines.prepare(folder)
plain = getattr(media_pipelines, name)(folder)
with tempfile.TemporaryDirectory(dir=folder) as cache_dir:
    ways = {"plain": plain, "no cache": faster(plain), "memory": faster(plain, 8)}
    ways["disk"] = faster(plain, 8, cache_dir=cache_dir)
    if name == "volumes":
        ways["CacheDataset"] = media_pipelines.volumes_in_cache_dataset(folder)
    filling = 6 if name == "clips" else 1  # an epoch of random clips reaches only some frames
    for each in [*ways.values(), *filling * [ways["memory"], ways["disk"]]]:
        epoch_ms(each)
    kept_gb = ways["disk"].dataset._faster_shortcuts.store.used_bytes() / 1e9
    ways["half"] = faster(plain, kept_gb / 2)
    for _epoch in range(2):
        epoch_ms(ways["half"])
    times: dict[str, list[float]] = {}
    for _round in range(rounds):
        for way, loader in (ways | {"first epoch": faster(plain, 7)}).items():
            times.setdefault(way, []).append(epoch_ms(loader))
        del loader  # so that the next round's first epoch has a new store
print(json.dumps({"kept_gb": kept_gb, "times": times}))
