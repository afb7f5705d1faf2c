"""One probe: follows a loader's first batches until they predict its epoch, or it cannot win.

It reads past the prefetch queue and then for up to 2 s, with no consumer and no check. A library's
own cache starts empty, so a probe understates one that keeps the dataset.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from loaderbench.harness.storage.page_cache import make_cold
from loaderbench.model.prediction import predict
from loaderbench.model.protocol import Outcome
from loaderbench.model.records import Ending, Status
from loaderbench.model.settings import Settings
from loaderbench.model.tuning import MEASURED, PRUNED
from loaderbench.system.limits import usable_memory
from loaderbench.system.linux import files_under

WINDOWS_S = (0.5, 1.0, 2.0)  # after each but the last, a slow probe may be pruned
HOPELESS = 1.3  # times the best's whole epoch, with still no prediction
# Data up to this share of the free memory stays in the page cache from epoch to epoch.
FITS_IN_MEMORY = 0.5


@dataclass
class ProbeObserver:
    settings: Settings
    samples: int
    best_per_s: float  # so far
    memory_bytes: float
    should_prune: Callable[[int, float], bool]  # from a window's number and its prediction
    clock: Callable[[], float] = time.monotonic
    samples_per_s: float | None = None  # its prediction, once it has ended the probe
    _window: int = 0
    _started: float = math.inf

    def __call__(self, so_far: Outcome) -> Ending | None:
        if so_far.rss_bytes > self.memory_bytes:
            return Ending(Status.UNSUPPORTED, "over the memory cap")
        if so_far.marks:  # the first is made as the epoch begins
            self._started = min(self._started, self.clock())
        while found := predict(
            so_far.batches, self.samples, self.settings, WINDOWS_S[self._window]
        ):
            is_last = found.is_whole_epoch or self._window + 1 == len(WINDOWS_S)
            if is_last or self.should_prune(self._window, found.samples_per_s):
                self.samples_per_s = found.samples_per_s
                return Ending(reason=MEASURED if is_last else PRUNED)
            self._window += 1
        # Never within the longest window: an epoch that short is mostly noise.
        spent_s = self.clock() - self._started
        if spent_s > WINDOWS_S[-1] and spent_s * self.best_per_s > HOPELESS * self.samples:
            return Ending(reason=PRUNED)
        return None


def set_page_cache(folder: Path | None, stored_bytes: int) -> str:
    """Puts the page cache in the state that a later epoch would find, and names that state."""
    if folder is None:
        return "unknown"
    if stored_bytes > FITS_IN_MEMORY * min(psutil.virtual_memory().available, usable_memory()):
        return "cold" if make_cold(folder) else "unknown"
    for path in files_under(folder):
        with path.open("rb", buffering=0) as file:
            while file.read(2**20):
                pass
    return "warm"
