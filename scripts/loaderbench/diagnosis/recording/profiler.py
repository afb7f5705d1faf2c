"""The profile of the thread that makes batches."""

import sys
import threading
import time
from functools import cache
from types import CodeType

from loaderbench.diagnosis.events import Place, Stuck
from loaderbench.diagnosis.recording.journal import journal
from loaderbench.diagnosis.recording.places import place_of
from loaderbench.diagnosis.recording.sampler import sampler, stack_from, switch_quickly

_STUCK_S = 4


class Profiler:
    def __init__(self, boundary: CodeType) -> None:
        """`boundary` is the function of ours inside which batches are made."""
        self._boundary, self._thread, self._began = boundary, 0, 0.0
        self._seconds: dict[Place, float] = {}
        self._usual_switch_s = sys.getswitchinterval()
        sampler().looks.append(self._look)

    def begin(self) -> None:
        self._began = time.monotonic()
        self._thread, self._usual_switch_s = threading.get_ident(), sys.getswitchinterval()
        switch_quickly()

    def end(self) -> dict[Place, float]:
        """The seconds at each place since the last call."""
        seconds, self._thread, self._seconds = self._seconds, 0, {}
        sys.setswitchinterval(self._usual_switch_s)
        return seconds

    def _look(self, seconds: float) -> None:
        stack = stack_from(sys._current_frames().get(self._thread)) if self._thread else []
        codes = [each.f_code for each in stack]
        if self._boundary not in codes[:-1] or any(e.co_name == "_see_samples" for e in codes):
            return
        place = place_of(stack[codes.index(self._boundary) + 1 :])
        self._seconds = self._seconds | {place: self._seconds.get(place, 0) + seconds}
        if 0 < time.monotonic() - self._began - _STUCK_S <= seconds:
            journal().add(Stuck(place))


@cache
def profiler_of(_pid: int, boundary: CodeType) -> Profiler:
    return Profiler(boundary)
