"""The plain attributes of a dataset and its transforms, which a job may change between epochs."""

import time
from typing import Any

from loaderbench.diagnosis.inspection.parts import attributes, reachable

_PLAIN = (bool, int, float, str, type(None))
_TIME_SHARE, _MOST_NAMED = 0.002, 16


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
    """A part that is no plain value stands by its class, and a collection by its length too."""
    settings = {}
    for name, part in reachable(dataset):
        for key, value in list(attributes(part).items())[:64]:
            if type(value) in _PLAIN:
                settings[f"{name}.{key}"] = repr(value)
            elif type(value) in (list, tuple):
                first = [e if type(e) in _PLAIN else type(e).__name__ for e in value[:16]]
                settings[f"{name}.{key}"] = repr([len(value), first])
            else:
                settings[f"{name}.{key}"] = getattr(type(value), "__name__", "") + _function_name(
                    value
                )
    return settings


def _function_name(value: Any) -> str:
    return f" {value.__qualname__}" if type(value).__name__ == "function" else ""
