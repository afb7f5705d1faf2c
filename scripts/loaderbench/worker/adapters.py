"""An adapter's loader, with its errors told apart from ours."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from loaderbench.plugins import import_entry, loader_name
from loaderbench.worker.channel import blame_library
from loaderbench.workloads.contract import Batch
from loaderbench.workloads.tasks import LoaderTask


def import_adapter(task: LoaderTask) -> Any:
    with blame_library("importing the library"):
        # First: a pip wheel may load the system's C++ runtime, which is too old for torch.
        import torch

        adapter = import_entry("loaders", task.loader, task.plugin)
    for set_seed in (random.seed, np.random.seed, torch.manual_seed):
        set_seed(task.load.seed + task.load.rank)  # so that ranks draw different crops
    return adapter


class GuardedLoader:
    def __init__(self, adapter: Any, task: LoaderTask) -> None:
        with blame_library("building the loader"):
            build = getattr(adapter, loader_name(task.load.recipe, vars(adapter)))
            self._loader = build(task.location, task.load)

    def epoch(self, index: int) -> Iterator[Batch]:
        with blame_library(f"reading epoch {index + 1}"):
            yield from self._loader.epoch(index)
