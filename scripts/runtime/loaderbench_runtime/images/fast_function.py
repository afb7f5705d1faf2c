"""A transform of Pillow's images in a tuned recipe: the stock work, with `faster`'s shortcuts."""

from typing import Any

from loaderbench_runtime.images.shortcuts.table import PATCHES
from loaderbench_runtime.processing import SampleWork
from loaderbench_runtime.speedup.shortcuts import Shortcuts


class FastFunction:
    def __init__(self, stock: SampleWork) -> None:
        self._stock, self._shortcuts = stock, Shortcuts(PATCHES)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        with self._shortcuts.in_use():
            return self._stock.from_bytes(encoded, target)
