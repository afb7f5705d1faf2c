"""A chain of TorchData's nodes over single files."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from torchdata import nodes

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.data_loader import sampler_of
from loaderbench.loaders.library_state import LibraryState
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.seeding import seed_for
from loaderbench.loaders.single_files import LocalFiles, S3Files, TunedFiles
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Seeded:
    """The nodes seed no worker, so all would draw the same crops."""

    def __init__(self, read: Callable[[Sequence[int]], Batch]) -> None:
        self._read, self.seed = read, 0

    def __call__(self, positions: Sequence[int]) -> Batch:
        seed_for(self.seed, positions)
        return self._read(positions)


class _Nodes(LibraryState):
    def __init__(self, files: Any, read: Callable[[Sequence[int]], Batch], spec: LoadSpec) -> None:
        self._read = _Seeded(read)
        # Its threads hold this node. If that held `self`, the workers would never end.
        self._order = order = nodes.SamplerWrapper(sampler_of(files, spec), 0, lambda epoch: epoch)
        batches = nodes.Batcher(order, spec.batch_size, drop_last=False)
        node = nodes.ParallelMapper(batches, self._read, spec.workers, method="process")
        if spec.on_cuda:
            node = nodes.PinMemory(node)
        if spec.workers:
            node = nodes.Prefetcher(node, spec.workers * spec.knobs.get("prefetch", 2))
        self._loader = nodes.Loader(node)

    def epoch(self, index: int) -> Iterable[Batch]:
        self._order.epoch = index
        self._read.seed = random.getrandbits(32)
        return iter(self._loader)


def _read(files: Any, pipeline: Pipeline, positions: Sequence[int]) -> Batch:
    return pipeline.collate([files[position] for position in positions])


class Loader(_Nodes):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = Pipeline(spec)
        files = (S3Files if location.on_s3 else LocalFiles)(location, spec, pipeline)
        super().__init__(files, partial(_read, files, pipeline), spec)


class TunedLoader(_Nodes):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        files = TunedFiles(location, spec, TunedPipeline(spec))
        super().__init__(files, files.batch, spec)


class GpuLoader(OnGpu):
    reader = TunedLoader
