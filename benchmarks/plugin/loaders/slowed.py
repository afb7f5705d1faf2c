"""The tuned PyTorch loader at 85% of its rate."""

import time
from collections.abc import Iterator

from loaderbench.loaders import pytorch
from loaderbench.loaders.contract import Batch

SHARE = 0.85


class Loader(pytorch.TunedLoader):
    def epoch(self, index: int) -> Iterator[Batch]:
        started = time.perf_counter()
        yield from super().epoch(index)
        # At the end, since the workers would work on through any earlier pause.
        time.sleep((time.perf_counter() - started) * (1 / SHARE - 1))
