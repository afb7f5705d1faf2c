"""LitData's StreamingDataset under its StreamingDataLoader."""

import math
import multiprocessing
import os
from collections.abc import Iterable
from typing import Any

from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import downloader
from torch.utils.data import get_worker_info

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.data_loader import FromRows, data_loader
from loaderbench.loaders.library_state import CountedState
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Rows(StreamingDataset):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        options = {}
        if location.endpoint:
            downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = "true"  # it has no public switch
            options["storage_options"] = {"endpoint_url": location.endpoint}
        super().__init__(location.url, shuffle=True, drop_last=False, seed=spec.seed, **options)
        self._spec, self._on_s3 = spec, location.on_s3
        # A lasting worker counts only finished epochs, and would repeat one that was cut off.
        self.epoch = multiprocessing.RawValue("i", 1)

    def __iter__(self) -> Any:
        self.set_epoch(self.epoch.value)
        return super().__iter__()

    def __next__(self) -> Any:
        while not self._spec.selects((row := super().__next__())["target"]):
            pass
        return row


class _TunedRows(_Rows):
    def __iter__(self) -> Any:
        if get_worker_info() or not self._spec.exported:  # a user's own process stays as it is
            # By default a worker fetches 16 chunks at once, and gets its first with its last.
            share = math.ceil(self._spec.knobs["readers"] / max(1, self._spec.workers))
            os.environ["LITDATA_ASYNC_DOWNLOAD_CONCURRENCY"] = str(share)
            # For each window that it unpacks of a chunk that workers share, it reads the whole.
            if self._on_s3:
                os.environ["LITDATA_BATCH_DECODE"] = "all"
        return super().__iter__()


class _Chunks(CountedState):
    def __init__(self, rows: _Rows, spec: LoadSpec, pipeline: Any) -> None:
        self._epoch, self._spec = rows.epoch, spec
        self._loader = data_loader(rows, spec, FromRows(pipeline), StreamingDataLoader)

    def epoch(self, index: int) -> Iterable[Batch]:
        self._epoch.value = index + 1
        if not self._loader.restore:  # it counts on from here, and its state holds that count
            self._loader.current_epoch = index
        return iter(self._loader)


class Loader(_Chunks):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(_Rows(location, spec), spec, Pipeline(spec))


class TunedLoader(_Chunks):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(_TunedRows(location, spec), spec, TunedPipeline(spec))


class GpuLoader(OnGpu):
    reader = TunedLoader
