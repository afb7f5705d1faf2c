"""The part of loaderbench that runs inside a training job. It imports nothing else of ours."""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"


def __getattr__(name: str) -> Any:
    """Imports `faster` on demand, since planning uses this package's types without torch."""
    if name == "faster":
        return import_module(f"{__name__}.speedup.one_line").faster
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
