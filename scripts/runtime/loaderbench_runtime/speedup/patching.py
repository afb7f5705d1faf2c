"""Puts stand-ins in the place of libraries' functions, for as long as some thread makes samples."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache, partial, update_wrapper, wraps
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from loaderbench_runtime.speedup.scope import thread
from loaderbench_runtime.speedup.self_check import Shortcut

Undo = Callable[[], None]


class Patch(NamedTuple):
    """A stand-in has the function's arguments, and draws no random number.

    It gives NotImplemented for a call that it does not know, which then goes to the library. One
    that `calls_library` gets the function as its first argument instead, and does that itself.
    """

    shortcut: Shortcut
    module: str  # which is left alone unless the program has imported it
    name: str  # "function", "Class.method", or "Class+.method" for its subclasses' too
    stand_in: Callable[..., Any]
    calls_library: bool = False
    under_any_name: bool = False  # also where the program has written `from module import name`


class _Installed:
    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._replaced: dict[Patch, list[Undo]] = {}
        os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.Lock()))

    def acquire(self, patches: Iterable[Patch]) -> None:
        with self._lock:
            self._users += 1
            for patch in patches:
                if patch.module in sys.modules and not self._replaced.get(patch):
                    self._replaced[patch] = _install(patch)

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            while self._replaced and not self._users:
                for undo in self._replaced.popitem()[1]:
                    undo()


def _install(patch: Patch) -> list[Undo]:
    class_name, _, name = patch.name.rpartition(".")
    module = sys.modules[patch.module]
    owners: list[Any] = [vars(module).get(class_name.rstrip("+")) if class_name else module]
    for owner in owners if class_name.endswith("+") and owners[0] else ():
        library = f"{patch.module.partition('.')[0]}."
        subclasses = type.__subclasses__(owner)
        owners += [e for e in subclasses if e.__module__.startswith(library) and e not in owners]
    originals = [(owner, vars(owner).get(name)) for owner in owners if owner]
    return [
        _replace(patch, owner, name, original)
        for owner, original in originals
        if original and _is_known(patch, original)
    ]


def _replace(patch: Patch, owner: Any, name: str, original: Any) -> Undo:
    is_plain = type(original) is FunctionType and not original.__closure__
    if patch.under_any_name and is_plain and isinstance(owner, ModuleType):
        # The function itself gets other code, since there is no finding all who hold it.
        code, original.__code__ = original.__code__, _code_of_switch(patch, original)
        return partial(setattr, original, "__code__", code)
    setattr(owner, name, switch := _switch(patch, original))

    def undo() -> None:
        if vars(owner).get(name) is switch:  # or the program has set another
            setattr(owner, name, original)

    return undo


def _is_known(patch: Patch, function: Any) -> bool:
    """Whether it is the library's own. A replacement by the program has effects of its own."""
    if patch.module in sys.stdlib_module_names:  # `open`, whose stand-in calls whichever there is
        return True
    home = getattr(function, "__globals__", {}).get("__name__", "")
    if home == __name__ or home.partition(".")[0] == patch.module.partition(".")[0]:
        return True
    if type(function) is BuiltinFunctionType and function.__name__ == patch.name:
        return True
    remark = f"left {patch.module}.{patch.name} alone, since the program has replaced it."
    thread.scope.shortcuts.remarks.add(remark)
    return False


@lru_cache(256)
def _switch(patch: Patch, original: Any) -> Callable[..., Any]:
    shortcut, stand_in = patch.shortcut, patch.stand_in

    @wraps(original, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        if not shortcut.is_allowed:
            return original(*arguments, **keywords)
        if patch.calls_library:
            return stand_in(original, *arguments, **keywords)
        return shortcut.compute(patch, stand_in, original, arguments, keywords)

    return call


def _forward(*arguments: Any, **keywords: Any) -> Any:
    switch: Any = "the switch"  # a constant, which is replaced in each copy of this code
    return switch(*arguments, **keywords)


@lru_cache(256)
def _code_of_switch(patch: Patch, function: FunctionType) -> Any:
    twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    twin.__kwdefaults__ = function.__kwdefaults__
    switch, code = _switch(patch, update_wrapper(twin, function)), _forward.__code__
    return code.replace(co_consts=tuple(switch if c == "the switch" else c for c in code.co_consts))


installed = _Installed()
