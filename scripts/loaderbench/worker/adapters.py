"""An adapter's loader, with its errors told apart from ours."""

import importlib
import pickle
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np

from loaderbench.worker.channel import blame_library
from loaderbench.worker.plugins import import_entry
from loaderbench.workloads.tasks import LoaderTask
from loaderbench_runtime.adapters import loader_name, saves_state
from loaderbench_runtime.batches import Batch
from loaderbench_runtime.errors import Unsupported

IMPORTS_S: list[float] = []  # a fork inherits those of its importer


def import_library(kind: str, name: str | None, plugin: str | None = None) -> Any:
    started = time.perf_counter()
    with blame_library("importing the library"):
        # First: a pip wheel may load the system's C++ runtime, which is too old for torch.
        for common in filter(find_spec, ("torch", "torchvision")):
            with suppress(Exception):  # whatever needs a broken one will say so
                importlib.import_module(common)
        module = name and import_entry(kind, name, plugin)
    IMPORTS_S.append(time.perf_counter() - started)
    return module


def load(task: LoaderTask) -> None:
    """Imports the library ahead of the forks, but no plugin, which could affect other loaders."""
    import_library("loaders", None if task.plugin else task.loader)


def import_adapter(task: LoaderTask) -> Any:
    adapter = import_library("loaders", task.loader, task.plugin)
    with blame_library("importing the library"):
        import torch

    if (spec := task.load).runs_function or spec.decoder:  # neither is in the loader's time
        with blame_library("importing the decoder" if spec.decoder else "building your transform"):
            spec.processing.stock(spec.work)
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

    def require_state(self) -> None:
        with blame_library("looking for its state"):
            if not saves_state(self._loader):
                raise Unsupported("this recipe has no way to save its place in an epoch")

    def save(self) -> bytes:
        with blame_library("saving its state"):
            return pickle.dumps(self._loader.state_dict())

    def restore(self, state: bytes) -> None:
        with blame_library("restoring its state"):
            self._loader.load_state_dict(pickle.loads(state))
