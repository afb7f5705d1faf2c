"""A loader's recent steps. One holds all batches between two steps of the optimiser."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

RECENT, MOST_BATCHES = 2000, 256


@dataclass
class Step:
    number: int
    batches: int = 0
    busy_s: float = 0
    waited_s: float = 0


class StepTimes:
    def __init__(self) -> None:
        self._closed: deque[Step] = deque(maxlen=RECENT)
        self._open, self._has_trained = Step(0), False
        self._batches, self._busy_s = 0, 0.0

    def add(self, busy_s: float, waited_s: float, has_stepped: bool) -> None:
        """Takes the time between two deliveries, and the wait that was the end of it."""
        step, self._has_trained = self._open, self._has_trained or has_stepped
        step.batches, step.busy_s = step.batches + 1, step.busy_s + busy_s
        step.waited_s += waited_s
        if has_stepped or step.batches >= MOST_BATCHES:
            self._close()

    def begin_epoch(self) -> None:
        """Batches that were fetched in a burst were trained on after the last one, unseen."""
        if self._has_trained or not self._open.batches:
            self._open = Step(self._open.number)
        else:
            self._close()

    def _close(self) -> None:
        self._closed.append(step := self._open)
        self._batches, self._busy_s = self._batches + step.batches, self._busy_s + step.busy_s
        self._open = Step(step.number + 1)

    def _whole(self) -> list[Step]:
        return [*self._closed, *[self._open] * (not self._has_trained and self._open.batches > 0)]

    def batch_s(self, hidden_share: float = 0) -> float | None:
        """The mean for a batch, without the longest steps, which compile or save.

        So much of the waiting counts as the step's, since a GPU worked meanwhile.
        """
        steps = [(e.busy_s + hidden_share * e.waited_s, e.batches) for e in self._whole()]
        steps.sort(key=lambda each: each[0] / each[1])
        usual = steps[: len(steps) - len(steps) // 20]
        return sum(s for s, _ in usual) / sum(n for _, n in usual) if usual else None

    def busy_s(self, batches: int) -> float:
        """For so many batches. Those whose step was not seen count as usual ones."""
        unclosed = self._whole()[len(self._closed) :]
        seen = self._batches + sum(each.batches for each in unclosed)
        seen_s = self._busy_s + sum(each.busy_s for each in unclosed)
        return seen_s + max(0, batches - seen) * (self.batch_s() or 0)

    def usual_batches(self) -> float:
        return median(each.batches for each in self._closed) if self._closed else 1

    def by_number(self) -> dict[int, Step]:
        return {each.number: each for each in self._closed}


def stalls_of(ranks: Sequence[StepTimes]) -> float:
    """How many times the longest waiting of any one rank all lose, since each waits for all."""
    by_rank = [each.by_number() for each in ranks]
    numbers = set.intersection(*map(set, by_rank))
    steps = [[each[number] for each in by_rank] for number in numbers]
    if not (own_s := max(sum(each[n].waited_s for n in numbers) for each in by_rank)):
        return 1
    longest_s = sum(max(each.waited_s for each in step) for step in steps)
    # Ranks that never wait for each other take no longer than their own waits make them.
    elapsed_s = max(sum(e[n].busy_s + e[n].waited_s for n in numbers) for e in by_rank)
    return max(
        1, min(longest_s, elapsed_s - sum(min(e.busy_s for e in step) for step in steps)) / own_s
    )
