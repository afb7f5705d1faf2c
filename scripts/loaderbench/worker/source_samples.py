"""Feeds a stored dataset to a format's writer, and keeps count of the time that this takes."""

import math
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from loaderbench.formats.contract import RAW_SHAPE, Sample, Samples
from loaderbench.model.store import StoredDataset


class SourceSamples(Samples):
    """The dataset's JPEGs, or with `raw_pool`, that file's arrays in rotation."""

    def __init__(
        self,
        dataset: StoredDataset,
        count: int,
        raw_pool: Path | None,
        progress: Callable[[], None],
    ) -> None:
        self._dataset = dataset
        self._count = count
        self._pool = np.load(raw_pool) if raw_pool else None
        self._progress = progress
        # Shared memory, since a writer may read from a process that it forks.
        self._read_s = multiprocessing.RawValue("d", 0.0)
        self.raw = raw_pool is not None
        self.text_targets = isinstance(dataset.index.target[0], str)
        lengths = [math.prod(RAW_SHAPE)] * count if self.raw else dataset.index.length[:count]
        self.total_bytes, self.largest_bytes = sum(lengths), max(lengths)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: int) -> Sample:
        started = time.perf_counter()
        sample_id = int(place)
        if self._pool is None:
            image = self._dataset.encoded(sample_id)
        else:
            image = self._pool[sample_id % len(self._pool)]
        self._progress()
        self._read_s.value += time.perf_counter() - started
        return Sample(sample_id, image, self._dataset.index.target[sample_id])

    @property
    def read_s(self) -> float:
        return float(self._read_s.value)
