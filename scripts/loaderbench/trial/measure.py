"""The measured process: imports one adapter in its library's env and runs its epochs."""

import json
import random
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.plugins import import_entry
from loaderbench.process.channel import Channel, Verdict, blame_library
from loaderbench.records import Record, Status
from loaderbench.trial.epochs import run_epochs

NOTES = "notes.json"
KEPT_IMAGES = "kept.npz"


class _Guarded:
    """The adapter's loader, with its errors told apart from ours."""

    def __init__(self, adapter: Any, location: Location, spec: LoadSpec) -> None:
        with blame_library("building the loader"):
            try:
                self._loader = adapter.Loader(location, spec)
            except Unsupported as refusal:
                raise Verdict(Status.UNSUPPORTED, str(refusal)) from refusal

    def epoch(self, index: int) -> Iterator[Batch]:
        with blame_library(f"reading epoch {index + 1}"):
            yield from self._loader.epoch(index)


def measure(request: Record, channel: Channel) -> None:
    location, spec = Location(**request["location"]), LoadSpec(**request["load"])
    started = time.perf_counter()
    with blame_library("importing the library"):
        # First: a pip wheel may load the system's C++ runtime, which is too old for torch.
        import torch

        adapter = import_entry("loaders", request["loader"], request["plugin"])
    import_s = time.perf_counter() - started
    random.seed(spec.seed)
    np.random.seed(spec.seed)
    torch.manual_seed(spec.seed)

    notes = run_epochs(
        lambda: _Guarded(adapter, location, spec),
        request["epochs"],
        spec.samples,
        request["images_to_keep"],
        channel,
    )

    written = {
        "import_s": import_s,
        "setup_s": notes.setup_s,
        "epochs": [vars(epoch) for epoch in notes.epochs],
        "kept_ids": [sample_id for sample_id, _pixels in notes.kept_images],
    }
    (channel.folder / NOTES).write_text(json.dumps(written, default=repr))
    np.savez(channel.folder / KEPT_IMAGES, *(pixels for _id, pixels in notes.kept_images))
