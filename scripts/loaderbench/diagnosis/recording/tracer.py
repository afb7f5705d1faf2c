"""Follows the calls that make one batch: what is decoded, what fails, and the names used."""

import dis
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
from loaderbench.diagnosis.recording.handlers import Handlers, is_generator, key_of, may_swallow
from loaderbench.diagnosis.recording.places import DECODERS
from loaderbench.diagnosis.recording.sampler import stack_from

_MOST_CALLS = 300_000  # after which the rest of a batch goes untraced
_NATIVE_DECODERS = {"imread", "imdecode"}
_STORE_ATTR = dis.opmap["STORE_ATTR"]
_FASTER_LOADING = "/speedup/libraries/pillow/loading.py"
_NOTHING, _PILLOW, _FASTER, _DECODER, _CALLS_OPENCV = range(5)


class Tracer:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.calls: Counter[CodeType] = Counter()
        self._count, self._largest = 0, dict[FrameType, Any]()
        self._decoding: FrameType | None = None  # the outermost call of a decoder
        self.handlers = Handlers()
        self.is_whole = sys.gettrace() is None  # a debugger or a coverage tool comes first
        if self.is_whole:
            sys.settrace(self._on_call)

    def stop(self) -> None:
        if sys.gettrace() == self._on_call:
            sys.settrace(None)

    def names(self) -> frozenset[str]:
        """The functions that ran, the names that they mention, and as `=name` those they set."""
        codes = [each for each in self.calls if not is_ours(each.co_filename)]
        ran = {f"{each.co_name}()" for each in codes}
        return frozenset(ran.union(*(each.co_names for each in codes), *map(_stored_by, codes)))

    def attempts(self) -> dict[str, int]:
        """The samples that each function took on which might swallow an error.

        A stream's were those that it gave and those that it dropped.
        """
        dropped = Counter(each.function for each in self.handlers.swallowed)
        return {
            f"{counts.ATTEMPTS}:{key_of(code)}": calls + dropped[key_of(code)] * is_generator(code)
            for code, calls in self.calls.items()
            if may_swallow(code)
        }

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        try:
            return self._follow(frame)
        except Exception:  # it would be raised in the user's code
            self.is_whole = False
            return None

    def _follow(self, frame: FrameType) -> Any:
        self._count += 1
        if self._count > _MOST_CALLS:
            self.is_whole = False
            self.stop()
            return None
        self.calls[code := frame.f_code] += not self.handlers.is_replacing(frame)
        frame.f_trace_lines = (kind := _kind_of(code)) == _CALLS_OPENCV
        if kind in (_PILLOW, _FASTER) and (image := _image_loaded_by(frame, kind)):
            values = image.width * image.height * len(image.mode)
            self._add_decoded(values, values)
        elif kind == _DECODER and self._decoding is None:
            self._decoding = frame
            return self._on_event
        return self._on_event if kind == _CALLS_OPENCV or may_swallow(code) else None

    def _on_event(self, frame: FrameType, event: str, result: Any) -> Any:
        try:
            if may_swallow(frame.f_code):
                self.handlers.hear(frame, event, result)
            if _kind_of(frame.f_code) == _CALLS_OPENCV:  # only its caller's variables show that
                held = [e for e in (*frame.f_locals.values(), result) if type(e) is np.ndarray]
                sizes = [(e.size, e.nbytes) for e in held if e.ndim > 1]
                self._largest[frame] = max([self._largest.get(frame, (0, 0)), *sizes])
            if event == "return" and frame is self._decoding:
                self._decoding, arrays = None, arrays_in(result)
                self._add_decoded(values_in(arrays), bytes_in(arrays))
                if arrays and (rate := _sample_rate_in(result)):
                    self.counts[f"{counts.SAMPLE_RATE}:{rate}"] += 1
            elif event == "return" and frame in self._largest:
                self._add_decoded(*self._largest.pop(frame))
        except Exception:
            self.is_whole = False
        return self._on_event

    def _add_decoded(self, values: int, size: int) -> None:
        if values > 256:  # and no header
            self.counts.update(
                {counts.DECODES: 1, counts.DECODED_VALUES: values, counts.DECODED_BYTES: size}
            )


def _image_loaded_by(frame: FrameType, kind: int) -> Any:
    """`faster` stands in for Pillow's loading, and what it has Pillow load is not another image."""
    if any(each.f_code.co_filename.endswith(_FASTER_LOADING) for each in stack_from(frame.f_back)):
        return None
    image = frame.f_locals.get("self" if kind == _PILLOW else "image")
    return image if getattr(image, "tile", None) else None


def _sample_rate_in(result: Any) -> int:
    """Readers of audio give it beside the samples."""
    beside = result if type(result) is tuple else [getattr(result, "sample_rate", 0)]
    return next((each for each in beside if type(each) is int and 4000 <= each <= 384_000), 0)


@cache
def _stored_by(code: CodeType) -> list[str]:
    pairs = zip(code.co_code[::2], code.co_code[1::2], strict=True)
    return [f"={code.co_names[name]}" for operation, name in pairs if operation == _STORE_ATTR]


@cache
def _kind_of(code: CodeType) -> int:
    if "/PIL/" in code.co_filename:
        is_loading = code.co_name == "load" and code.co_filename.endswith("ImageFile.py")
        return _PILLOW if is_loading else _NOTHING
    if code.co_filename.endswith(_FASTER_LOADING):
        return _FASTER if code.co_name == "_load_file" else _NOTHING
    if DECODERS.search(code.co_filename) and not re.match("__(init|new|del)__", code.co_name):
        return _DECODER
    return _CALLS_OPENCV if _NATIVE_DECODERS.intersection(code.co_names) else _NOTHING
