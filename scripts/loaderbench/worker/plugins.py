"""Imports an adapter or a writer by name, be it ours or from a user's folder."""

import importlib
import os
from pathlib import Path
from types import ModuleType

_PLUGIN = "LOADERBENCH_PLUGIN"


def import_entry(kind: str, name: str, plugin: str | None) -> ModuleType:
    """Imports a module of `kind`, such as "loaders", from our package or the plugin's folder."""
    if plugin:
        os.environ[_PLUGIN] = plugin
        _look_into(plugin)
    return importlib.import_module(f"loaderbench.{kind}.{name}")


def _look_into(plugin: str) -> None:
    for kind in ("loaders", "formats"):
        # First, so that a helper of the plugin's is not hidden by a module of ours.
        importlib.import_module(f"loaderbench.{kind}").__path__.insert(0, str(Path(plugin, kind)))


if _PLUGIN in os.environ:  # in a spawned worker, which must find the classes that it unpickles
    _look_into(os.environ[_PLUGIN])
