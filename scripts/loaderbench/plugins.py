"""Imports an adapter or a writer by name, be it ours or from a user's folder."""

import importlib
from collections.abc import Container
from pathlib import Path
from types import ModuleType


def import_entry(kind: str, name: str, plugin: str | None) -> ModuleType:
    """`kind`, such as "loaders", is a package of ours and a folder of the plugin."""
    package = importlib.import_module(f"loaderbench.{kind}")
    if plugin:
        package.__path__.append(str(Path(plugin, kind)))
    return importlib.import_module(f"loaderbench.{kind}.{name}")


def loader_name(recipe: str, defined: Container[str]) -> str:
    """Of the class that builds a recipe, among the names that its adapter defines."""
    own = f"{recipe.capitalize()}Loader"
    return own if own in defined else "Loader"
