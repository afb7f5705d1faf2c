"""The thread that looks at other threads' stacks now and then, for the profiles."""

import _thread
import os
import random
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FrameType

SWITCH_S = 0.0002
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.003, 0.04
_FEW_THREADS = 5  # more might be slowed by switching so often


class Sampler:
    def __init__(self) -> None:
        self.looks: list[Callable[[float], None]] = []  # each gets the time that it stands for
        self._first, self._pause_share = time.monotonic(), 0.01
        _thread.start_new_thread(self._keep_looking, ())  # unknown to `threading`

    def look_closely(self) -> None:
        """For a share of time that is reported, and not only split up."""
        self._first, self._pause_share = time.monotonic(), 0.001
        switch_quickly()

    def _keep_looking(self) -> None:
        """Looks often at first, so that a short job has a profile too."""
        pauses, last = random.Random(0), time.monotonic()
        while True:
            mean_s = _SHORTEST_PAUSE_S + self._pause_share * max(0, last - self._first)
            time.sleep(pauses.uniform(0, 2 * min(_LONGEST_PAUSE_S, mean_s)))  # never in step
            now = time.monotonic()
            for look in self.looks:
                with suppress(Exception):  # the frames run on meanwhile
                    look(now - last)
            last = now


@cache
def _sampler_of(_pid: int) -> Sampler:
    return Sampler()


def sampler() -> Sampler:
    return _sampler_of(os.getpid())


def switch_quickly() -> None:
    """Or a look would wait until the thread frees the GIL, and blame the line that does."""
    if threading.active_count() <= _FEW_THREADS:
        sys.setswitchinterval(SWITCH_S)


def stack_from(frame: FrameType | None) -> list[FrameType]:
    """From the outermost call."""
    stack = []
    while frame:
        stack.append(frame)
        frame = frame.f_back
    return stack[::-1]
