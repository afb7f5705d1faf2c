"""Loads the function that a user names as FILE.py:NAME."""

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


def function_at(address: str) -> Callable[[], Any]:
    path, _, name = address.rpartition(":")
    if not callable(found := getattr(_module(Path(path)), name, None)):
        raise LookupError(f"{path} defines no function '{name}'")
    return found


@cache
def _module(path: Path) -> ModuleType:
    """Runs a file as `python FILE` would, except that it is not `__main__`."""
    sys.path.insert(0, str(path.parent))
    name = f"users_{path.stem}" if path.stem in sys.modules else path.stem
    spec: Any = importlib.util.spec_from_file_location(name, path)
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        spec.loader.exec_module(module)
    finally:
        sys.argv = arguments
    return module


@cache
def built_by(address: str) -> Any:
    """The callable that the function returns. It is built in its file's folder."""
    before = os.getcwd()
    os.chdir(os.path.dirname(address.rpartition(":")[0]))
    try:
        built = function_at(address)()
    finally:
        os.chdir(before)
    if not callable(built):
        raise TypeError(f"{address} must return a callable, and gave a {type(built).__name__}")
    return built


def accepts(function: Any, count: int) -> bool:
    """Whether it can be called with so many arguments."""
    try:
        inspect.signature(getattr(function, "forward", function)).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # native code that shows no signature
        return count == 1
    return True
