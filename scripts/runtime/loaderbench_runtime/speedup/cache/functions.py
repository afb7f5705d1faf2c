"""Patches for pure functions whose first argument is their input."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from loaderbench_runtime.speedup.cache.admission import noting_encoding
from loaderbench_runtime.speedup.cache.calls import CACHING, PureCall
from loaderbench_runtime.speedup.cache.files import OPEN_FILES, identity_of
from loaderbench_runtime.speedup.patching import Patch


def remembering(module: str, name: str, stand_in: Callable[..., Any]) -> Patch:
    return Patch(CACHING, module, name, stand_in, calls_library=True, under_any_name=True)


def decoder(module: str, name: str, parameter: str, *others: str) -> Patch:
    """Its `parameter` is a file or encoded bytes. It also depends on the `others` libraries."""
    return remembering(module, name, _Function(f"{module}.{name}", parameter, others, True))


def step(module: str, name: str, parameter: str, *others: str) -> Patch:
    """Its `parameter` is an array or a tensor."""
    return remembering(module, name, _Function(f"{module}.{name}", parameter, others, False))


def encoder(module: str, name: str) -> Patch:
    return remembering(module, name, noting_encoding)


@dataclass(frozen=True)
class _Function:
    name: str
    parameter: str
    others: tuple[str, ...]
    is_decoder: bool

    def __call__(self, library: Any, /, *arguments: Any, **keywords: Any) -> Any:
        given: Any = arguments[0] if arguments else keywords.get(self.parameter)
        named = {name: each for name, each in keywords.items() if name != self.parameter}
        # Another array is one to write into. A descriptor or a pipe may be closed or used up.
        # Bytes are a file's name to some, and its content to others.
        has_output = any(type(each) is np.ndarray for each in (*arguments[1:], *named.values()))
        is_file = type(given) in (io.BytesIO, *OPEN_FILES)
        if (
            has_output
            or type(given) in (int, bytes)
            or (is_file and (given.closed or not given.seekable()))
        ):
            return library(*arguments, **keywords)
        start = given.tell() if is_file else None

        def compute() -> Any:
            if is_file:
                given.seek(start)
            result = library(*arguments, **keywords)
            return (result, given.tell()) if is_file else result

        settings = arguments[1:], named, start
        call = PureCall(self.name, settings, self.others, identity_of if self.is_decoder else None)
        if not is_file:
            return call.result(given, compute)
        result, end = call.result(given, compute)
        given.seek(end)
        return result
