"""PyTorch's DataLoader over one file that is mapped into memory, as tokens are commonly read."""

import json
import mmap
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.data_loader import Permuted, data_loader
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.resumable import Resumable
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Mapped:
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any) -> None:
        self._folder, self._pipeline = Path(location.url), pipeline
        index = json.loads((self._folder / "index.json").read_text())
        self._edges, self._targets = [0, *index["ends"]], index["targets"]
        self._ids = [n for n, target in enumerate(self._targets) if spec.selects(target)]

    @cached_property
    def _file(self) -> mmap.mmap:
        """Each worker opens it itself, since a map cannot be sent to a spawned one."""
        with (self._folder / "samples.bin").open("rb") as file:
            return mmap.mmap(file.fileno(), self._edges[-1], prot=mmap.PROT_READ)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, position: int) -> Any:
        sample_id = self._ids[position]
        stored = self._file[self._edges[sample_id] : self._edges[sample_id + 1]]
        return self._pipeline.from_bytes(sample_id, stored, self._targets[sample_id])


class Loader(Permuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = Pipeline(spec)
        super().__init__(_Mapped(location, spec, pipeline), spec, pipeline)


class _Batches(_Mapped):
    """Makes a whole batch at once, which for tokens is a single copy."""

    @cached_property
    def _arrays(self) -> tuple[Any, Any]:
        return np.array(self._ids), np.array(self._edges)

    def __getitems__(self, positions: Sequence[int]) -> Batch:
        ids, edges = self._arrays[0][positions], self._arrays[1]
        if (samples := self._pipeline.from_file(self._file, edges[ids], edges[ids + 1])) is None:
            return self._pipeline.collate([self[each] for each in positions])
        return Batch(ids.tolist(), samples, [samples.shape[1]] * len(ids))

    @staticmethod
    def collate(batch: Batch) -> Batch:
        return batch


class _WithoutWorkers:
    """A DataLoader would take longer over a batch of tokens than its copying does."""

    def __init__(self, batches: _Batches, positions: Any, size: int) -> None:
        self._batches, self._positions, self._size = batches, positions, size

    def __iter__(self) -> Iterator[Batch]:
        positions = iter(self._positions)
        while some := list(islice(positions, self._size)):
            yield self._batches.__getitems__(some)


class TunedLoader(Resumable):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        batches = _Batches(location, spec, TunedPipeline(spec))

        def load(positions: Any) -> Any:
            if spec.workers or spec.on_cuda:
                return data_loader(batches, spec, batches, sampler=positions)
            return _WithoutWorkers(batches, positions, spec.batch_size)

        super().__init__(batches, spec, load)


class GpuLoader(OnGpu):
    reader = TunedLoader
