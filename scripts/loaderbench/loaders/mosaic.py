"""Mosaic's StreamingDataset under its StreamingDataLoader."""

import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from streaming import StreamingDataLoader, StreamingDataset
from torch.utils.data import Subset

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.loaders.data_loader import FromRows, Permuted, data_loader
from loaderbench.loaders.library_state import CountedState
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline
from loaderbench.loaders.variables import require_variable

_CACHES = itertools.count()
_MIXED_BYTES = 512 * 2**20  # four full shards


class _Rows(StreamingDataset):
    def __init__(self, location: Location, spec: LoadSpec, **options: Any) -> None:
        if spec.classes is not None and spec.train and spec.samples % spec.ranks:
            raise Unsupported(
                f"it has no filter, and repeats samples to make {spec.samples:,} divide by "
                f"{spec.ranks} ranks before ours can apply"
            )
        if location.endpoint:
            require_variable("S3_ENDPOINT_URL", location.endpoint, spec)
        if spec.ranks > 1:  # without them, every rank would take itself for the only one
            require_variable("RANK", spec.rank, spec)
            require_variable("WORLD_SIZE", spec.ranks, spec)
        options["local"] = location.url
        if location.on_s3:  # a node's ranks must name one cache, and no other run the same
            owner = os.getppid() if spec.ranks > 1 else os.getpid()
            cache = f"{tempfile.gettempdir()}/mds-{owner}-{next(_CACHES)}"
            options |= {"remote": location.url, "local": cache}
        super().__init__(
            batch_size=spec.batch_size, shuffle=True, shuffle_seed=spec.seed, **options
        )
        # Forked workers would share the connection that fetched the index, and swap their shards.
        for stream in self.streams:
            stream._downloader.clean_up()
        self._spec = spec

    def __iter__(self) -> Iterator[Any]:
        return (row for row in super().__iter__() if self._spec.selects(row["target"]))


class _Shards(CountedState):
    def __init__(self, rows: _Rows, spec: LoadSpec, pipeline: Any) -> None:
        self._rows, self._spec, self._in_order = rows, spec, None
        self._loader = data_loader(rows, spec, FromRows(pipeline), StreamingDataLoader)
        if not spec.train:  # its stream pads, so this goes by row
            wanted = [
                n for n in range(rows.size) if not spec.classes or spec.selects(rows[n]["target"])
            ]
            self._in_order = Permuted(Subset(rows, wanted), spec, FromRows(pipeline))

    def epoch(self, index: int) -> Iterable[Batch]:
        if self._in_order:
            return self._in_order.epoch(index)
        self._rows.next_epoch = index
        return iter(self._loader)


class Loader(_Shards):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(_Rows(location, spec), spec, Pipeline(spec))


class TunedLoader(_Shards):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        rows = _Rows(location, spec, predownload=spec.knobs["predownload"] * spec.batch_size)
        if location.on_s3:  # its default block is so long that one batch needs most shards
            stored_bytes = sum(shard.get_raw_size() for shard in rows.shards)
            rows.shuffle_block_size = max(spec.batch_size, rows.size * _MIXED_BYTES // stored_bytes)
        super().__init__(rows, spec, TunedPipeline(spec))


class GpuLoader(OnGpu):
    reader = TunedLoader
