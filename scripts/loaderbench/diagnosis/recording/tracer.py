"""Follows the calls that make one batch: what is decoded, and which names the code uses."""

import re
import sys
from collections import Counter
from functools import cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.inspection.batches import arrays_in, bytes_in, values_in
from loaderbench.diagnosis.inspection.blame import is_ours
from loaderbench.diagnosis.recording.places import DECODERS

_MOST_CALLS = 300_000  # after which the rest of a batch goes untraced
_NATIVE_DECODERS = {"imread", "imdecode"}
_NOTHING, _PILLOW, _DECODER, _CALLS_OPENCV = range(4)


class Tracer:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.calls: Counter[CodeType] = Counter()
        self._count, self._largest = 0, dict[FrameType, Any]()
        self._decoding: FrameType | None = None  # the outermost call of a decoder
        self.is_whole = sys.gettrace() is None  # a debugger or a coverage tool comes first
        if self.is_whole:
            sys.settrace(self._on_call)

    def stop(self) -> None:
        if sys.gettrace() == self._on_call:
            sys.settrace(None)

    def names(self) -> frozenset[str]:
        """The functions that ran, and the attributes and global names that they mention."""
        codes = [each for each in self.calls if not is_ours(each.co_filename)]
        ran = {f"{each.co_name}()" for each in codes}
        return frozenset(ran.union(*(each.co_names for each in codes)))

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        self._count += 1
        if self._count > _MOST_CALLS:
            self.is_whole = False
            self.stop()
            return None
        self.calls[code := frame.f_code] += 1
        frame.f_trace_lines = (kind := _kind_of(code)) == _CALLS_OPENCV
        if kind == _PILLOW and getattr(image := frame.f_locals.get("self"), "tile", None):
            values = image.width * image.height * len(image.mode)  # type: ignore[union-attr]
            self._add_decoded(values, values)
        elif kind == _DECODER and self._decoding is None:
            self._decoding = frame
            return self._on_event
        return self._on_event if kind == _CALLS_OPENCV else None

    def _on_event(self, frame: FrameType, event: str, result: Any) -> Any:
        try:
            if frame.f_trace_lines:  # OpenCV's result is seen only in its caller's variables
                held = [e for e in (*frame.f_locals.values(), result) if type(e) is np.ndarray]
                sizes = [(e.size, e.nbytes) for e in held if e.ndim > 1]
                self._largest[frame] = max([self._largest.get(frame, (0, 0)), *sizes])
            if event == "return" and frame is self._decoding:
                self._decoding, arrays = None, arrays_in(result)
                self._add_decoded(values_in(arrays), bytes_in(arrays))
            elif event == "return" and frame in self._largest:
                self._add_decoded(*self._largest.pop(frame))
        except Exception:  # it would be raised in the user's code
            self.is_whole = False
        return self._on_event

    def _add_decoded(self, values: int, size: int) -> None:
        if values > 256:  # and no header
            self.counts.update(
                {counts.DECODES: 1, counts.DECODED_VALUES: values, counts.DECODED_BYTES: size}
            )


@cache
def _kind_of(code: CodeType) -> int:
    if "/PIL/" in code.co_filename:
        is_loading = code.co_name == "load" and code.co_filename.endswith("ImageFile.py")
        return _PILLOW if is_loading else _NOTHING
    if DECODERS.search(code.co_filename) and not re.match("__(init|new|del)__", code.co_name):
        return _DECODER
    return _CALLS_OPENCV if _NATIVE_DECODERS.intersection(code.co_names) else _NOTHING
