"""Squirrel's MessagePack driver; from S3 through s3fs."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any

from squirrel.driver import MessagepackDriver
from squirrel.iterstream.torch_composables import SplitByWorker
from torch.utils.data import IterableDataset

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.data_loader import data_loader
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.streams import Streamed, own_shards
from loaderbench.loaders.transforms import Item, Pipeline

# s3fs waits for 50 MiB at a time by default, which is far more than the readers may work ahead.
_TUNED_REQUEST_BYTES = 4 * 2**20


def _driver(location: Location, **for_s3: int) -> MessagepackDriver:
    options = {"endpoint_url": location.endpoint, **for_s3} if location.on_s3 else {}
    return MessagepackDriver(location.url, storage_options=options)


class Stream(IterableDataset[Item]):
    """Opens the store in the worker that iterates: s3fs does not survive a fork."""

    def __init__(self, location: Location, keys: list[str], spec: LoadSpec, epoch: int) -> None:
        self._location = location
        self._keys = keys
        self._spec = spec
        self._seed = f"{spec.seed}/{epoch}"
        self.pipeline = Pipeline(spec)

    def _of_this_rank(self, keys: Iterable[str]) -> Iterator[str]:
        """As SplitByRank, which knows no group of ranks."""
        return islice(keys, self._spec.rank, None, self._spec.ranks)

    def __iter__(self) -> Iterator[Item]:
        # All ranks and workers must shuffle the keys alike, or their shares overlap and leave gaps.
        # Only `seed` does that: a given `rng` is seeded again from the clock.
        stream = _driver(self._location).get_iter(
            keys_iterable=self._keys,
            shuffle_key_buffer=len(self._keys),
            key_shuffle_kwargs={"seed": self._seed, "initial": len(self._keys)},
            key_hooks=[self._of_this_rank, SplitByWorker],
        )
        if self._spec.classes is not None:
            stream = stream.filter(lambda stored: self._spec.selects(stored["target"]))
        for stored in stream.shuffle(self._spec.shuffle_buffer, seed=self._seed):
            yield self.pipeline.from_bytes(stored["id"], stored["image"], stored["target"])


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._location = location
        self._spec = spec
        self._keys = sorted(_driver(location).keys())

    def epoch(self, index: int) -> Iterable[Batch]:
        stream = Stream(self._location, self._keys, self._spec, index)
        return iter(data_loader(stream, self._spec, stream.pipeline))


def _readers(location: Location, spec: LoadSpec, keys: list[str], epoch: int) -> list[Any]:
    driver = _driver(location, default_block_size=_TUNED_REQUEST_BYTES)
    fields = itemgetter("id", "image", "target")
    return [
        driver.get_iter(keys_iterable=shards, max_workers=1).map(fields)
        for shards in own_shards(keys, spec, epoch)
    ]


class TunedLoader(Streamed):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(spec, partial(_readers, location, spec, sorted(_driver(location).keys())))


class GpuLoader(OnGpu):
    reader = TunedLoader
