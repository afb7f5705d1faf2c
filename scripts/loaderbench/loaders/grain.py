"""Grain's MapDataset over ArrayRecord shards, as one stream of batches through all epochs."""

import json
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import grain
import torch

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Records:
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any) -> None:
        index = json.loads(Path(location.url, "index.json").read_text())
        paths = [f"{location.url}/{name}" for name in index["shards"]]
        self._records, self._pipeline = grain.sources.ArrayRecordDataSource(paths), pipeline
        self._selected = [each for each in enumerate(index["targets"]) if spec.selects(each[1])]

    def __len__(self) -> int:
        return len(self._selected)

    def __getitem__(self, position: int) -> Any:
        sample_id, target = self._selected[position]
        return self._pipeline.from_bytes(sample_id, self._records[sample_id], target)


def _seed_worker(seed: int, worker: int, _count: int) -> None:
    random.seed(seed + worker)
    torch.manual_seed(seed + worker)
    torch.set_num_threads(1)


class _Stream:
    """One iterator for all epochs, since Grain spawns its workers, which takes seconds."""

    def __init__(self, records: _Records, spec: LoadSpec, pipeline: Any, threads: int) -> None:
        samples = grain.MapDataset.source(records)
        samples = samples.shuffle(spec.seed) if spec.train else samples
        batches = samples[spec.rank :: spec.ranks].batch(spec.batch_size, batch_fn=pipeline.collate)
        options = grain.MultiprocessingOptions(spec.workers, spec.knobs.get("prefetch", 1))
        stream = batches.repeat().to_iter_dataset(grain.ReadOptions(threads, threads))
        seed_worker = partial(_seed_worker, random.getrandbits(30))
        self._iterator = iter(stream.mp_prefetch(options, seed_worker))
        self._length, self._next, self._is_restored = len(batches), 0, False

    def epoch(self, index: int) -> Iterator[Batch]:
        if not self._is_restored and self._next != index * self._length:
            self._seek(index * self._length)
        self._is_restored = False
        while self._next < (index + 1) * self._length:
            self._next += 1
            yield Batch(*next(self._iterator))

    def _seek(self, place: int) -> None:
        """Moves the iterator by a state, which is Grain's only public way.

        Workers take batches in turns.
        """
        state = self._iterator.get_state()
        workers = state.get("iterators_in_use_states", [state])
        for number, worker in enumerate(workers):
            worker["next_index"] = len(range(number, place, len(workers)))
        if "next_index_in_cycle" in state:
            state["next_index_in_cycle"] = place % len(workers)
        self._iterator.set_state(state)
        self._next = place

    def state_dict(self) -> dict[str, Any]:
        return {"iterator": self._iterator.get_state(), "batches": self._next}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._iterator.set_state(state["iterator"])
        self._next, self._is_restored = state["batches"], True


class Loader(_Stream):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = Pipeline(spec)
        # Threads draw in no fixed turn, and without workers from the program's own generators.
        threads = 0 if spec.is_repeatable or (spec.exported and not spec.workers) else 2
        super().__init__(_Records(location, spec, pipeline), spec, pipeline, threads)


class TunedLoader(_Stream):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = TunedPipeline(spec)
        super().__init__(_Records(location, spec, pipeline), spec, pipeline, threads=0)


class GpuLoader(OnGpu):
    reader = TunedLoader
