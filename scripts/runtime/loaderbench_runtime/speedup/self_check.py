"""Holds a shortcut's result against the library's, on the same arguments, while the job runs.

A checked call that agrees gives the shortcut's result, like any other. So no result depends on
which calls were checked.

A process checks the first four calls of each shortcut and every 499th. If the results differ by
more than the bound, the shortcut turns itself off and says so.
"""

import os
from collections import Counter
from collections.abc import Callable, Hashable
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
import torch

from loaderbench_runtime.speedup.messages import say
from loaderbench_runtime.speedup.scope import entered, thread

LATER_EVERY = 499
_MOST_LEVELS = {"exact": 0, "rounded": 2}
_MOST_MEAN_LEVELS = 16  # `close` has no bound, so this finds only a result that is broken

turned_off: set[str] = set()
_calls = Counter[Hashable]()
os.register_at_fork(after_in_child=_calls.clear)


class Shortcut(NamedTuple):
    name: str  # as in "sped up decoding"
    pixels: str = "exact"  # the strictest setting that allows it
    is_announced: bool = True
    first_calls: int = 4  # which are checked in each process

    @property
    def is_allowed(self) -> bool:
        scope = thread.scope
        return scope is not None and self.pixels in scope.shortcuts.allowed and self.is_on

    @property
    def is_on(self) -> bool:
        return self.name not in turned_off

    def compute(
        self,
        kind: Hashable,
        ours: Callable[..., Any],
        library: Callable[..., Any],
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] = {},  # noqa: B006
    ) -> Any:
        """Our result for a call, or the library's if we give NotImplemented, fail or differ.

        Each `kind` of call is counted by itself, and None is never compared. The library's errors
        are the only ones raised.
        """
        result, failure = NotImplemented, ""
        try:
            if self.is_on:
                result = ours(*arguments, **keywords)
            if result is not NotImplemented and kind and self._is_due(kind):
                failure = self._difference(result, library, arguments, keywords)
        except Exception as error:
            failure = f"it failed with {type(error).__name__}: {str(error)[:100]}"
        if result is not NotImplemented and not failure:
            self.note_use()
            return result
        result = library(*arguments, **keywords)  # if this raises, the arguments were at fault
        if failure:
            self.turn_off(failure)
        return result

    def note_use(self) -> None:
        if self.is_announced and thread.scope:
            thread.scope.shortcuts.used.add(self.name)

    def turn_off(self, reason: str) -> None:
        if self.is_on:
            turned_off.add(self.name)
            if not thread.messages or thread.messages.claim(self.name):
                say(f"turned {self.name} off, since {reason}.", by_every_rank=True)

    def _is_due(self, kind: Hashable) -> bool:
        _calls[kind] += 1
        return _calls[kind] <= self.first_calls or _calls[kind] % LATER_EVERY == 0

    def _difference(self, result: Any, library: Any, arguments: Any, keywords: Any) -> str:
        got = contents(result)  # first, since the twins make lazy arguments compute more
        twins = [*map(twin, arguments)], {name: twin(each) for name, each in keywords.items()}
        with entered(None):
            wanted = contents(library(*twins[0], **twins[1]))
        if got[0] != wanted[0]:
            return "its result had another type or shape than the library's"
        if self.pixels == "exact":
            is_same = (got[1] == wanted[1]).all() or got[1].tobytes() == wanted[1].tobytes()  # NaN
            return "" if is_same else "its result differed from the library's"
        levels = np.abs(got[1].astype(np.int16) - wanted[1])
        if levels.max() > _MOST_LEVELS.get(self.pixels, 255) or levels.mean() > _MOST_MEAN_LEVELS:
            return f"its result differed from the library's by up to {levels.max()} levels"
        return ""


@singledispatch
def twin(argument: Any) -> Any:
    """An equal argument that the library may read without changing the state of ours."""
    return argument


@singledispatch
def contents(result: Any) -> tuple[Any, Any]:
    """What must be equal in a result, and an array of its values."""
    if torch.is_tensor(result):
        return (type(result), result.dtype, result.shape, result.stride()), result.numpy()
    if isinstance(result, np.ndarray):
        return (result.dtype, result.shape), result
    return (type(result), repr(result)), np.empty(0)
