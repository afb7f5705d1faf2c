"""Squirrel's MessagePack driver; from S3 through s3fs."""

from collections.abc import Iterable, Iterator

from squirrel.driver import MessagepackDriver
from squirrel.iterstream.torch_composables import SplitByWorker
from torch.utils.data import DataLoader, IterableDataset

from loaderbench.loaders.contract import SHUFFLE_BUFFER, Batch, LoadSpec, Location
from loaderbench.loaders.transforms import Item, Pipeline


def _driver(location: Location) -> MessagepackDriver:
    options = {"endpoint_url": location.endpoint} if location.on_s3 else {}
    return MessagepackDriver(location.url, storage_options=options)


class Stream(IterableDataset[Item]):
    """Opens the store in the worker that iterates: s3fs does not survive a fork."""

    def __init__(self, location: Location, keys: list[str], pipeline: Pipeline, seed: str) -> None:
        self._location = location
        self._keys = keys
        self._pipeline = pipeline
        self._seed = seed

    def __iter__(self) -> Iterator[Item]:
        # All workers must shuffle the keys alike, or their shares overlap and leave gaps.
        # Only `seed` does that: a given `rng` is seeded again from the clock.
        stream = _driver(self._location).get_iter(
            keys_iterable=self._keys,
            shuffle_key_buffer=len(self._keys),
            key_shuffle_kwargs={"seed": self._seed, "initial": len(self._keys)},
            key_hooks=[SplitByWorker],
            shuffle_item_buffer=SHUFFLE_BUFFER,
            item_shuffle_kwargs={"seed": self._seed},
        )
        for stored in stream:
            yield self._pipeline.from_bytes(stored["id"], stored["image"], stored["target"])


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._location = location
        self._spec = spec
        self._pipeline = Pipeline(spec)
        self._keys = sorted(_driver(location).keys())

    def epoch(self, index: int) -> Iterable[Batch]:
        stream = Stream(self._location, self._keys, self._pipeline, f"{self._spec.seed}/{index}")
        loader = DataLoader(
            stream,
            batch_size=self._spec.batch_size,
            num_workers=self._spec.workers,
            collate_fn=self._pipeline.collate,
        )
        return iter(loader)
