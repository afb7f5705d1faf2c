"""Replays batches from memory at 500 samples a second."""

import time
from collections.abc import Iterator

from loaderbench.loaders.idle import Loader as Replay

from loaderbench.loaders.contract import Batch

SAMPLES_PER_S = 500


class Loader(Replay):
    def epoch(self, index: int) -> Iterator[Batch]:
        due = time.perf_counter()
        for batch in super().epoch(index):
            due += len(batch.ids) / SAMPLES_PER_S
            time.sleep(max(0, due - time.perf_counter()))
            yield batch
