"""The plain attributes of a dataset and its transforms, which a job may change between epochs."""

import math
import time
from itertools import islice
from types import FunctionType
from typing import Any

import numpy as np

from loaderbench.diagnosis.inspection.batches import fingerprint
from loaderbench.diagnosis.inspection.parts import attributes, reachable

_PLAIN = (bool, int, float, str, type(None))
_TIME_SHARE, _MOST_NAMED, _MOST_VALUES = 0.002, 16, 2**22


class Settings:
    def __init__(self) -> None:
        self._known: dict[str, Any] = {}
        self._due = 0.0

    def changes(self, dataset: Any, is_audited: bool, is_new: bool) -> list[str]:
        """The names that have other values than at the last look. It looks as time allows."""
        if not is_audited and not is_new and time.monotonic() < self._due:
            return []
        began = time.monotonic()
        before, self._known = self._known, settings_of(dataset)
        self._due = began + (time.monotonic() - began) / _TIME_SHARE
        now = self._known
        changed = [] if is_new else [e for e in now | before if before.get(e) != now.get(e)]
        outermost = [
            e for e in changed if not any(e.startswith(f"{other}.") for other in changed[:64])
        ]
        return outermost[:_MOST_NAMED]


def settings_of(dataset: Any) -> dict[str, Any]:
    """By their names. What is neither plain nor a small array stands by its class."""
    return {
        f"{name}.{key}": _state_of(value)
        for name, part in reachable(dataset)
        for key, value in islice((part if type(part) is dict else attributes(part)).items(), 64)
    }


def _state_of(value: Any) -> object:
    kind = type(value)
    if kind in _PLAIN:
        return repr(value)
    if kind in (list, tuple):
        return repr(
            [len(value), [e if type(e) in _PLAIN else type(e).__name__ for e in value[:16]]]
        )
    # A view may be of shared memory, and its changes then reach every process.
    is_private = (kind.__name__ == "Tensor" and value.is_cpu and not value.is_shared()) or (
        kind is np.ndarray and value.base is None
    )
    if is_private and math.prod(value.shape) < _MOST_VALUES:
        return fingerprint(value)
    return value.__qualname__ if kind is FunctionType else kind.__name__
