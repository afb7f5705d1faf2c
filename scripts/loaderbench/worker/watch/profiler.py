"""Samples the stack of the thread that makes batches, to show where its time goes."""

import _thread
import os
import random
import sys
import threading
import time
from functools import cache
from types import CodeType, FrameType

from loaderbench.model.watching import SHORTCUTS
from loaderbench.worker.inspection.blame import is_ours, is_users

_MEAN_PAUSE_S, _SWITCH_S = 0.04, 0.0002
_FEW_THREADS = 5  # more might be slowed by switching so often
# Functions that only pass a call on, so that their names would tell nothing.
_PLUMBING = {"__getitem__", "__getitems__", "__iter__", "__next__", "fetch", "<listcomp>"}
_PLUMBING |= {"_call_impl", "_wrapped_call_impl", "default_loader", "wrapper", "<genexpr>"}
_PLUMBING |= {"Compose.__call__", "Compose.forward", "Transform.forward"}
_PLUMBING |= {"_RandomApplyTransform.forward"}
_PILLOW = ("/PIL/", "/torchvision/transforms/")


class Profiler:
    def __init__(self, boundary: CodeType) -> None:
        """`boundary` is the function of ours inside which batches are made."""
        self._boundary, self._thread = boundary, 0
        self._seconds: dict[str, float] = {}
        self._pillow_s = 0.0
        self._usual_switch_s = sys.getswitchinterval()
        _thread.start_new_thread(self._look, ())  # unknown to `threading`, as the journal's is

    def begin(self) -> None:
        self._thread, self._usual_switch_s = threading.get_ident(), sys.getswitchinterval()
        # Or a look would wait until this thread frees the GIL, and blame the line that does.
        if threading.active_count() <= _FEW_THREADS:
            sys.setswitchinterval(_SWITCH_S)

    def end(self) -> tuple[dict[str, float], float]:
        """The seconds at each place since the last call, and those in Pillow or its transforms."""
        seconds, pillow_s = self._seconds, self._pillow_s
        self._thread, self._seconds, self._pillow_s = 0, {}, 0
        sys.setswitchinterval(self._usual_switch_s)
        return seconds, pillow_s

    def _look(self) -> None:
        pauses, last = random.Random(0), time.monotonic()
        while True:
            time.sleep(pauses.uniform(0, 2 * _MEAN_PAUSE_S))  # never in step with the loop
            now = time.monotonic()
            if self._thread and (stack := self._stack()):
                place = _place_of(stack)
                self._seconds = self._seconds | {place: self._seconds.get(place, 0) + now - last}
                if any(part in code.co_filename for code, _line in stack for part in _PILLOW):
                    self._pillow_s += now - last
            last = now

    def _stack(self) -> list[tuple[CodeType, int]]:
        """The calls within the boundary, from the outermost."""
        stack = []
        frame: FrameType | None = sys._current_frames().get(self._thread)
        while frame and frame.f_code is not self._boundary:
            stack.append((frame.f_code, frame.f_lineno))
            frame = frame.f_back
        is_inside = frame and stack and "loaderbench/worker/" not in stack[0][0].co_filename
        return stack[::-1] if is_inside else []


@cache
def profiler_of(_pid: int, boundary: CodeType) -> Profiler:
    return Profiler(boundary)


def _place_of(stack: list[tuple[CodeType, int]]) -> str:
    """The user's innermost line, and the first function of a library that it called."""
    users = [n for n, (code, _line) in enumerate(stack) if is_users(code.co_filename)]
    inner = [code for code, _line in stack[users[-1] + 1 if users else 0 :]]
    is_shortcut = any("/shortcuts/" in code.co_filename for code in inner)
    inner = [code for code in inner if not is_ours(code.co_filename)]
    telling = [code for code in inner if not {code.co_name, _name(code)} & _PLUMBING]
    words = [_name(code) for code in telling[:1] or inner[-1:]]
    if is_shortcut and not telling:
        words = [SHORTCUTS]
    if users:
        code, line = stack[users[-1]]
        words.insert(0, f"{os.path.abspath(code.co_filename)}:{line} in {code.co_name}")
    return ", calling ".join(words) or SHORTCUTS


def _name(code: CodeType) -> str:
    return getattr(code, "co_qualname", code.co_name)
