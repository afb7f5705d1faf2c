"""Mosaic's StreamingDataset under PyTorch's DataLoader."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from streaming import StreamingDataset

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.loaders.data_loader import FromRows, data_loader
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Rows(StreamingDataset):
    def __init__(self, location: Location, spec: LoadSpec, **options: Any) -> None:
        if spec.classes is not None and spec.samples % spec.ranks:
            raise Unsupported(
                f"it has no filter, and repeats samples to make {spec.samples:,} divide by "
                f"{spec.ranks} ranks before ours can apply"
            )
        if location.endpoint:
            os.environ["S3_ENDPOINT_URL"] = location.endpoint
        options["local"] = location.url
        if location.on_s3:  # a node's ranks must name one cache, and no other run the same
            owner = os.getppid() if spec.ranks > 1 else os.getpid()
            options |= {"remote": location.url, "local": f"{tempfile.gettempdir()}/mds-{owner}"}
        super().__init__(
            batch_size=spec.batch_size, shuffle=True, shuffle_seed=spec.seed, **options
        )
        # Forked workers would share the connection that fetched the index, and swap their shards.
        for stream in self.streams:
            stream._downloader.clean_up()
        self._spec = spec

    def __iter__(self) -> Iterator[Any]:
        return (row for row in super().__iter__() if self._spec.selects(row["target"]))


class _Shards:
    def __init__(self, rows: _Rows, spec: LoadSpec, pipeline: Any) -> None:
        self._loader = data_loader(rows, spec, FromRows(pipeline))

    def epoch(self, index: int) -> Iterable[Batch]:
        return iter(self._loader)


class Loader(_Shards):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(_Rows(location, spec), spec, Pipeline(spec))


class TunedLoader(_Shards):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        rows = _Rows(location, spec, predownload=spec.knobs["predownload"] * spec.batch_size)
        super().__init__(rows, spec, TunedPipeline(spec))
