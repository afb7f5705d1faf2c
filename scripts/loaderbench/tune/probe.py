"""One probe: follows a loader's first batches until they predict its epoch, or it cannot win."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from loaderbench.analysis.probing import predict
from loaderbench.records import Record

WINDOWS_S = (0.5, 1.0, 2.0)  # after each but the last, a slow probe may be pruned
HOPELESS = 1.3  # times the best's whole epoch, with still no prediction
MEMORY_INTERVAL_S = 0.2
MEASURED, PRUNED = "measured", "pruned"


@dataclass(frozen=True)
class Terms:
    samples: int
    best_per_s: float  # so far
    memory_bytes: float
    stall_s: float
    rss_bytes: Callable[[], int]
    should_prune: Callable[[int, float], bool]  # from a window's number and its prediction
    clock: Callable[[], float] = time.monotonic


def follow(answers: Iterator[Record], load: Record, terms: Terms) -> tuple[str, float | None]:
    """How it ended, and the predicted rate if there is one."""
    waits: list[float] = []
    sizes: list[int] = []
    window, started = 0, math.inf
    for answer in _within_limits(answers, terms):
        if "ending" in answer:
            return answer["ending"], None
        if "started" in answer:
            started = terms.clock()
        if "size" in answer:
            waits.append(answer["wait_s"])
            sizes.append(answer["size"])
        if found := predict(waits, sizes, terms.samples, load, WINDOWS_S[window]):
            if found.is_whole_epoch or window + 1 == len(WINDOWS_S):
                return MEASURED, found.samples_per_s
            if terms.should_prune(window, found.samples_per_s):
                return PRUNED, found.samples_per_s
            window += 1
        elif _is_hopeless(terms.clock() - started, terms):
            return PRUNED, None
    return "the loader crashed", None


def _is_hopeless(spent_s: float, terms: Terms) -> bool:
    """Never within the longest window: an epoch that short is mostly noise."""
    return spent_s > WINDOWS_S[-1] and spent_s * terms.best_per_s > HOPELESS * terms.samples


def _within_limits(answers: Iterator[Record], terms: Terms) -> Iterator[Record]:
    heard, weighed = terms.clock(), -math.inf
    for answer in answers:
        now = terms.clock()
        heard = now if answer else heard
        if now - heard > terms.stall_s:
            yield {"ending": f"no progress for {terms.stall_s:g} s (stall_s)"}
        if now - weighed >= MEMORY_INTERVAL_S:
            weighed = now
            if terms.rss_bytes() > terms.memory_bytes:
                yield {"ending": "over the memory cap"}
        yield answer
