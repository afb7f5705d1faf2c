"""Follows a running job from outside: its events, its workers' memory and the cores."""

import time
from itertools import chain
from pathlib import Path

from loaderbench.diagnosis.evidence.journals import Journals
from loaderbench.diagnosis.evidence.load import Counters, Load, load_between, read_counters
from loaderbench.diagnosis.evidence.nodes import Nodes
from loaderbench.diagnosis.evidence.tally import JobTally, LoaderTally
from loaderbench.diagnosis.examination import Progress

MEMORY_TIME_SHARE = 0.002
UNDER_CHECK = 10  # times as much, since it has only seconds in which to see a trend


class Observer:
    def __init__(
        self,
        folder: Path,
        most_steps: int | None = None,
        compares: bool = False,
        shared: Path | None = None,
    ) -> None:
        """If the job `compares` turns with and without `faster`, other programs' load is noted."""
        self.tally, self._journals = JobTally(time.monotonic(), most_steps), Journals(folder)
        self.nodes = Nodes(shared or folder, folder.name)
        self.progress: list[Progress] = []  # under `check`
        self._counters: list[Counters] = []  # at the first batch, and at the latest
        self._batches: dict[LoaderTally, int] = {}
        self._compares, self.ended = compares, 0.0

    def update(self, has_ended: bool = False) -> None:
        for process, event in chain(self._journals.new_events(), self.nodes.new_events(has_ended)):
            if isinstance(event, Progress):
                self.progress.append(event)
            else:
                self.nodes.note(event)
                self.tally.add(process, event)
        self.ended = time.monotonic()
        firsts = (ranks[0] for ranks in self.tally.loaders().values())
        busy = [each for each in firsts if each.batches > self._batches.get(each, 0)]
        if busy:
            self._counters[1:] = [read_counters(self._compares)]
        for tally in busy:
            self._batches[tally], is_checked = tally.batches, bool(tally.start.site.experiment)
            # Without workers, the model's memory would count too.
            if (tally.start.workers or is_checked) and not tally.start.is_elsewhere:
                share = MEMORY_TIME_SHARE * (UNDER_CHECK if is_checked else 1)
                tally.memory.read(list(tally.pids.values())[:2], tally.samples, share)

    def load(self) -> Load:
        """While the job read batches."""
        return load_between(*self._counters) if self._counters[1:] else Load()
