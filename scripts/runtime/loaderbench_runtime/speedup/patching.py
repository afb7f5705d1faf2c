"""Puts stand-ins in the place of libraries' functions, for as long as some thread makes samples."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import Any, NamedTuple

from loaderbench_runtime.speedup.scope import thread
from loaderbench_runtime.speedup.self_check import Shortcut


class Patch(NamedTuple):
    """A stand-in has the function's arguments, and draws no random number.

    It gives NotImplemented for a call that it does not know, which then goes to the library. One
    that `calls_library` gets the function as its first argument instead, and does that itself.
    """

    shortcut: Shortcut
    module: str  # which is left alone unless the program has imported it
    name: str  # of a function in the module, or "Class.method"
    stand_in: Callable[..., Any]
    calls_library: bool = False


class _Installed:
    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._replaced: dict[Patch, tuple[Any, str, Any]] = {}
        os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.Lock()))

    def acquire(self, patches: Iterable[Patch]) -> None:
        with self._lock:
            self._users += 1
            for patch in patches:
                if patch not in self._replaced and patch.module in sys.modules:
                    self._install(patch)

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            while self._replaced and not self._users:
                patch, (owner, name, original) = self._replaced.popitem()
                if vars(owner).get(name) is _switch(patch, original):  # or the program set another
                    setattr(owner, name, original)

    def _install(self, patch: Patch) -> None:
        class_name, _, name = patch.name.rpartition(".")
        owner: Any = sys.modules[patch.module]
        owner = getattr(owner, class_name, None) if class_name else owner
        if owner and (original := vars(owner).get(name)) and _is_known(patch, original):
            self._replaced[patch] = owner, name, original
            setattr(owner, name, _switch(patch, original))


def _is_known(patch: Patch, function: Any) -> bool:
    """Whether it is the library's own. A replacement by the program has effects of its own."""
    if patch.module in sys.stdlib_module_names:  # `open`, whose stand-in calls whichever there is
        return True
    home = getattr(function, "__globals__", {}).get("__name__", "")
    if home == __name__ or home.partition(".")[0] == patch.module.partition(".")[0]:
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


installed = _Installed()
