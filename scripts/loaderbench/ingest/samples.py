"""Feeds a stored dataset to a format's writer, and keeps count of the time that this takes."""

import multiprocessing
import time
from collections.abc import Callable

from loaderbench.datasets.store import StoredDataset
from loaderbench.formats.contract import Sample, Samples

PROGRESS_INTERVAL_S = 1.0


class EncodedSamples(Samples):
    raw = False

    def __init__(self, dataset: StoredDataset, progress: Callable[[], None]) -> None:
        self._dataset = dataset
        self._progress = progress
        self._reported = time.perf_counter()
        # Shared memory, since a writer may read from a process that it forks.
        self._read_s = multiprocessing.RawValue("d", 0.0)
        self.text_targets = isinstance(dataset.index.target[0], str)
        self.total_bytes = sum(dataset.index.length)
        self.largest_bytes = max(dataset.index.length)

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, sample_id: int) -> Sample:
        started = time.perf_counter()
        sample_id = int(sample_id)
        sample = Sample(
            sample_id, self._dataset.image(sample_id), self._dataset.index.target[sample_id]
        )
        if started - self._reported > PROGRESS_INTERVAL_S:
            self._progress()
            self._reported = started
        self._read_s.value += time.perf_counter() - started
        return sample

    @property
    def read_s(self) -> float:
        return float(self._read_s.value)
