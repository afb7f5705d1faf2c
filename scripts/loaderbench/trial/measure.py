"""The measured process: imports one adapter in its library's env and runs its epochs."""

import json
import os
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.consumers.contract import Steps
from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.plugins import import_entry, loader_name
from loaderbench.process.channel import Channel, Verdict, blame_library
from loaderbench.records import Record, Status
from loaderbench.trial.epochs import Schedule, Stopwatch
from loaderbench.trial.team import Ranks, Team


def notes_file(shared: Path, rank: int) -> Path:
    """The kept images lie beside it, as .npz."""
    return shared / f"rank-{rank}.json"


class GuardedLoader:
    """The adapter's loader, with its errors told apart from ours."""

    def __init__(self, adapter: Any, location: Location, spec: LoadSpec) -> None:
        with blame_library("building the loader"):
            try:
                self._loader = getattr(adapter, loader_name(spec.recipe, vars(adapter)))(
                    location, spec
                )
            except Unsupported as refusal:
                raise Verdict(Status.UNSUPPORTED, str(refusal)) from refusal

    def epoch(self, index: int) -> Iterator[Batch]:
        with blame_library(f"reading epoch {index + 1}"):
            yield from self._loader.epoch(index)


class _GuardedConsumer:
    """Running out of memory, or choking on a loader's wrong batch, is a result too."""

    def __init__(self, settings: Record, spec: LoadSpec) -> None:
        with blame_library("building the consumer"):
            self._consumer = import_entry("consumers", settings["kind"], None).build(settings, spec)
        self.device: Record = self._consumer.device

    def step(self, batch: Batch | None, largest: int) -> None:
        with blame_library("training"):
            self._consumer.step(batch, largest)

    def finish(self) -> Steps:
        with blame_library("training"):
            return self._consumer.finish()


def import_adapter(request: Record, seed: int) -> Any:
    with blame_library("importing the library"):
        # First: a pip wheel may load the system's C++ runtime, which is too old for torch.
        import torch

        adapter = import_entry("loaders", request["loader"], request["plugin"])
    for set_seed in (random.seed, np.random.seed, torch.manual_seed):
        set_seed(seed)
    return adapter


def measure(request: Record, channel: Channel) -> None:
    location, shared = Location(**request["location"]), Path(request["shared"])
    spec = LoadSpec(**request["load"] | {"rank": int(os.environ.get("RANK", 0))})
    channel.asks_for_marks = os.environ.get("LOCAL_RANK", "0") == "0"
    started = time.perf_counter()
    adapter = import_adapter(request, spec.seed + spec.rank)  # so that ranks draw different crops
    imported = time.perf_counter()
    team = Ranks(shared, spec.rank, spec.ranks) if spec.ranks > 1 else Team()
    consumer = _GuardedConsumer(request["consumer"], spec) if request["consumer"] else None
    spec = replace(spec, on_cuda=consumer is not None and consumer.device["kind"] == "cuda")
    written: Record = {
        "import_s": imported - started,
        "consumer_setup_s": time.perf_counter() - imported if consumer else None,
        "device": consumer and consumer.device,
    }

    stopwatch = Stopwatch(Schedule(**request["schedule"]), channel, consumer, team)
    notes = stopwatch.run(lambda: GuardedLoader(adapter, location, spec))

    written |= {
        "setup_s": notes.setup_s,
        "consumer_alone_per_s": notes.consumer_alone_per_s,
        "epochs": [vars(e) | {"steps": e.steps and vars(e.steps)} for e in notes.epochs],
        "kept_ids": [sample_id for sample_id, _pixels in notes.kept_images],
    }
    path = notes_file(shared, spec.rank)
    np.savez(path.with_suffix(".npz"), *(pixels for _id, pixels in notes.kept_images))
    path.write_text(json.dumps(written, default=repr))
