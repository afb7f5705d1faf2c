"""Follows the errors that a dataset's functions catch, to tell what became of each sample."""

import dis
import inspect
import linecache
import os
import queue
import re
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from types import CodeType, FrameType
from typing import Any

from loaderbench.diagnosis.events import BLANK, DROPPED, RECOVERED, REPLACED, Swallowed
from loaderbench.diagnosis.inspection.blame import is_ours, is_users

_FLOW = (StopIteration, GeneratorExit, ImportError, queue.Empty, queue.Full)
_LOOKUPS = (LookupError, AttributeError, TypeError)  # which code often tries on purpose
_EXITS = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE", "RESUME")}
_BLANK = re.compile(r"zeros|ones\b|ones_like|\.full|Image\.new|\.empty|\.randn?\(|dummy|blank")
_ON_PURPOSE = re.compile("cache|retr[yi]|attempt|sleep", re.IGNORECASE)
_STREAMS = ("/webdataset/", "/datasets/iterable_dataset", "/torchdata/", "/wids/")


@dataclass
class _Caught:
    error: BaseException
    index: Any
    handler: int = 0  # the line of its `except`
    is_replaced: bool = False


class Handlers:
    def __init__(self) -> None:
        self.swallowed: list[Swallowed] = []
        self._caught: dict[FrameType, _Caught] = {}

    def is_replacing(self, frame: FrameType) -> bool:
        """Whether this call fetches another sample in the place of one that failed."""
        if not self._caught or frame.f_code.co_name != "__getitem__":
            return False
        holder = frame.f_locals.get("self")
        failed = [e for at, e in self._caught.items() if at.f_locals.get("self") is holder]
        for each in failed:
            each.is_replaced |= _index_in(frame) != each.index
        return bool(failed)

    def hear(self, frame: FrameType, event: str, argument: Any) -> None:
        caught = self._caught.get(frame)
        if event == "exception" and not isinstance(argument[1], _FLOW):
            if caught and caught.error not in (argument[1], argument[1].__context__):
                self._settle(frame, caught, has_result=True)
            self._caught[frame], frame.f_trace_lines = _Caught(argument[1], _index_in(frame)), True
        elif caught and event == "line":
            text = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            if text.lstrip().startswith("except"):
                caught.handler = frame.f_lineno
            elif caught.handler:
                frame.f_trace_lines = False
        elif caught and event == "return":
            del self._caught[frame]
            if argument is not None or frame.f_code.co_code[frame.f_lasti] in _EXITS:
                self._settle(frame, caught, has_result=argument is not None)

    def _settle(self, frame: FrameType, caught: _Caught, has_result: bool) -> None:
        code, error = frame.f_code, caught.error
        handler, is_item = (
            _handler_at(code.co_filename, caught.handler),
            code.co_name == "__getitem__",
        )
        if caught.is_replaced or (is_item and _index_in(frame) != caught.index):
            outcome = REPLACED
        elif _ON_PURPOSE.search(f"{code.co_name} {handler} {error}"):
            return
        elif is_item and not has_result:
            outcome = DROPPED
        elif isinstance(error, _LOOKUPS):
            return
        elif _BLANK.search(handler):
            outcome = BLANK
        else:
            goes_on = not handler or re.search(r"\b(continue|pass)\b", handler)
            outcome = DROPPED if is_generator(code) and goes_on else RECOVERED
        line = f"{os.path.abspath(code.co_filename)}:{caught.handler or frame.f_lineno}"
        message = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
        self.swallowed.append(Swallowed(line, outcome, message, key_of(code)))


@cache
def may_swallow(code: CodeType) -> bool:
    """Whether it is a function in which a failed sample could be lost."""
    file = code.co_filename
    if getattr(code, "co_exceptiontable", None) == b"" or is_ours(file):
        return False
    is_a_streams = is_generator(code) and any(part in file for part in _STREAMS)
    is_a_datasets = code.co_name == "__getitem__" and "dataset" in file.rpartition("-packages")[2]
    return is_users(file) or is_a_streams or is_a_datasets


def is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_GENERATOR)


def key_of(code: CodeType) -> str:
    return f"{code.co_filename}:{code.co_firstlineno}"


def _index_in(frame: FrameType) -> Any:
    names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    index: Any = frame.f_locals.get(names[1]) if names[1:] else None
    is_number = hasattr(type(index), "__index__") and not getattr(index, "ndim", 0)
    return int(index) if is_number else None


@cache
def _handler_at(file: str, line: int) -> str:
    """The text of an `except` with its block."""
    if not line:
        return ""
    first, *rest = linecache.getlines(file)[line - 1 :]
    depth = len(first) - len(first.lstrip())
    return first + "".join(takewhile(lambda each: not each[: depth + 1].strip(), rest))
