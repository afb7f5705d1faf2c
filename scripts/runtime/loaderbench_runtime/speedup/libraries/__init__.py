"""A module or folder for each library that `faster` speeds up, with a list named PATCHES."""

from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules

from loaderbench_runtime.speedup.patching import Patch


def all_patches() -> list[Patch]:
    patches = []
    for module in iter_modules(__path__):
        with suppress(ModuleNotFoundError):  # the job lacks that library
            patches += import_module(f"{__name__}.{module.name}").PATCHES
    return patches
