"""Samples the stack of the thread that makes batches, to show where its time goes."""

import _thread
import random
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from types import CodeType, FrameType

from loaderbench.diagnosis.events import Place, Stuck
from loaderbench.diagnosis.recording.journal import journal
from loaderbench.diagnosis.recording.places import place_of

_SWITCH_S, _STUCK_S = 0.0002, 4
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S, _PAUSE_SHARE = 0.005, 0.04, 0.004
_FEW_THREADS = 5  # more might be slowed by switching so often


class Profiler:
    def __init__(self, boundary: CodeType) -> None:
        """`boundary` is the function of ours inside which batches are made."""
        self._boundary, self._thread, self._began = boundary, 0, 0.0
        self._seconds: dict[Place, float] = {}
        self._usual_switch_s = sys.getswitchinterval()
        _thread.start_new_thread(self._keep_looking, ())  # unknown to `threading`

    def begin(self) -> None:
        self._began = time.monotonic()
        self._thread, self._usual_switch_s = threading.get_ident(), sys.getswitchinterval()
        # Or a look would wait until this thread frees the GIL, and blame the line that does.
        if threading.active_count() <= _FEW_THREADS:
            sys.setswitchinterval(_SWITCH_S)

    def end(self) -> dict[Place, float]:
        """The seconds at each place since the last call."""
        seconds, self._thread, self._seconds = self._seconds, 0, {}
        sys.setswitchinterval(self._usual_switch_s)
        return seconds

    def _keep_looking(self) -> None:
        """Looks often at first, so that a short job has a profile too."""
        pauses, first = random.Random(0), time.monotonic()
        last = first
        while True:
            mean_s = min(_LONGEST_PAUSE_S, _SHORTEST_PAUSE_S + _PAUSE_SHARE * (last - first))
            time.sleep(pauses.uniform(0, 2 * mean_s))  # never in step with the loop
            now = time.monotonic()
            if self._thread:
                with suppress(Exception):  # the frames run on meanwhile
                    self._look(now, last)
            last = now

    def _look(self, now: float, last: float) -> None:
        if not (stack := self._stack()):
            return
        place = place_of(stack)
        self._seconds = self._seconds | {place: self._seconds.get(place, 0) + now - last}
        if last <= self._began + _STUCK_S < now:
            journal().add(Stuck(place))

    def _stack(self) -> list[FrameType]:
        """The calls within the boundary, from the outermost. Those of our own audit give none."""
        stack = []
        frame: FrameType | None = sys._current_frames().get(self._thread)
        while frame and frame.f_code is not self._boundary:
            stack.append(frame)
            frame = frame.f_back
        is_ours = any(each.f_code.co_name == "_see_samples" for each in stack)
        return stack[::-1] if frame and not is_ours else []


@cache
def profiler_of(_pid: int, boundary: CodeType) -> Profiler:
    return Profiler(boundary)
