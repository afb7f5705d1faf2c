"""The time in which a thread makes samples with shortcuts. Other threads never see them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

PIXELS = ("exact", "rounded", "close")  # each allows all that the one before it does
_MOST_CLEAN_UPS = 512  # so that a dataset which loads all its images at once stays small


class Scope:
    def __init__(self, shortcuts: Any) -> None:
        self.shortcuts = shortcuts
        self.read_ahead: Any = None  # of the batch that is being made
        self._clean_ups = deque[Callable[[], None]]()

    def at_end(self, clean_up: Callable[[], None]) -> None:
        self._clean_ups.append(clean_up)
        self.clean_up(keep=_MOST_CLEAN_UPS)

    def clean_up(self, keep: int = 0) -> None:
        while len(self._clean_ups) > keep:
            with suppress(Exception):  # it only frees memory
                self._clean_ups.popleft()()


class _Thread(threading.local):
    scope: Any = None
    messages: Any = None  # of its latest scope, since a batch is collated after that
    has_encoded = False  # an image, since it last decoded one from memory


thread = _Thread()
# A loader inside a dataset forks its workers from here, and they never leave the scope.
os.register_at_fork(after_in_child=lambda: setattr(thread, "scope", None))


@contextmanager
def entered(scope: Scope | None) -> Iterator[None]:
    """With None, the libraries' own functions are called."""
    outer, thread.scope = thread.scope, scope
    try:
        yield
    finally:
        thread.scope = outer
