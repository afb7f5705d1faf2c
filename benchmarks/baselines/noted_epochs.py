"""Prints the CPU time of the stopwatch's notes as a share of tuned PyTorch's epochs."""

import sys
import time
from typing import Any
from unittest.mock import Mock

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.pytorch import TunedLoader
from loaderbench.model.trials import Schedule
from loaderbench.worker.stopwatch import Stopwatch


class TimedNotes(Stopwatch):
    spent_s = 0.0

    def _take_note(self, *arguments: Any) -> None:
        started = time.thread_time()
        super()._take_note(*arguments)
        self.spent_s += time.thread_time() - started


samples = int(sys.argv[2])
spec = LoadSpec("tuned", "train", 64, 2, 0, samples, "labels", True, knobs={"prefetch": 2})
watch = TimedNotes(Schedule(10, samples, samples, 3), Mock())
notes = watch.run(lambda: TunedLoader(Location(sys.argv[1]), spec))
print(f"{watch.spent_s / sum(epoch.elapsed_s for epoch in notes.epochs):.2%}")
