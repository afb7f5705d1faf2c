"""SPDL's pipeline over single files. It reads from S3 through Amazon's connector."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from spdl.pipeline import PipelineBuilder

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.data_loader import sampler_of
from loaderbench.loaders.forked_pool import forked_pool, inherited
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.resumable import Resumable
from loaderbench.loaders.seeding import seed_for
from loaderbench.loaders.single_files import CONCURRENT_READS, LocalFiles, S3Files, TunedFiles
from loaderbench.loaders.spdl_operations import stock_pipeline
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Epochs:
    def __init__(self, build: Callable[[], PipelineBuilder], threads: int) -> None:
        self._build, self._threads = build, threads

    def __iter__(self) -> Iterator[Batch]:
        # By default it logs a sample's error, and goes on without that sample.
        pipeline = self._build().build(num_threads=self._threads, max_failures=0)
        with pipeline.auto_stop():
            yield from pipeline


class _AsStored:
    @staticmethod
    def from_bytes(*stored: Any) -> Any:
        return stored


class _InThreads:
    def __init__(self, location: Location, spec: LoadSpec, work: Any) -> None:
        threads, readers = max(1, spec.workers), CONCURRENT_READS if location.on_s3 else 0
        files = S3Files(location, spec, _AsStored) if readers else LocalFiles(location, spec, work)
        self._sampler, self._train = sampler_of(files, spec), spec.train
        sampler = self._sampler

        def build() -> PipelineBuilder:
            work.seed = random.getrandbits(32)
            stages = PipelineBuilder().add_source(sampler)
            stages.pipe(files.__getitem__, concurrency=readers or threads, output_order="input")
            if readers:
                stages.pipe(
                    lambda s: work.from_bytes(*s), concurrency=threads, output_order="input"
                )
            return stages.aggregate(spec.batch_size).pipe(work.collate).add_sink(3)

        self._epochs = _Epochs(build, threads + readers + 1)  # the last makes the batches

    def epoch(self, index: int) -> Iterable[Batch]:
        if self._train:
            self._sampler.set_epoch(index)
        return self._epochs


class _InProcesses(Resumable):
    def __init__(self, location: Location, spec: LoadSpec, work: Any) -> None:
        files, workers = TunedFiles(location, spec, work), max(1, spec.workers)
        pool, ahead = forked_pool(self, files, workers), workers * spec.knobs.get("prefetch", 2)

        def build(positions: Iterable[int]) -> PipelineBuilder:
            batches = PipelineBuilder().add_source(positions).aggregate(spec.batch_size)
            read = partial(_read, random.getrandbits(32))
            return batches.pipe(
                read, concurrency=ahead, executor=pool, output_order="input"
            ).add_sink(2)

        super().__init__(files, spec, lambda positions: _Epochs(lambda: build(positions), 1))


def _read(seed: int, positions: Sequence[int]) -> Batch:
    seed_for(seed, positions)
    return inherited().batch(positions)


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        work = stock_pipeline(spec)
        # In threads, a transform in Python would draw the training program's random numbers.
        draws_globally = spec.exported and spec.train and isinstance(work, Pipeline)
        self.epoch = (_InProcesses if draws_globally else _InThreads)(location, spec, work).epoch


class TunedLoader(_InProcesses):
    """Decodes in processes, since the tuned decoder holds the GIL for a part of every sample."""

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, TunedPipeline(spec))


class GpuLoader(OnGpu):
    reader = TunedLoader
