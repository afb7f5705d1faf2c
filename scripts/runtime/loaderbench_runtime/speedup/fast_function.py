"""A medium's tuned work, which for a transform in Python is the stock work with shortcuts."""

from typing import Any

from loaderbench_runtime.processing import Processing, SampleWork, Work


def tuned_work(processing: Processing, work: Work) -> SampleWork:
    tuned = processing.tuned(work)
    return _WithShortcuts(tuned) if processing.takes_shortcuts(work.steps) else tuned


class _WithShortcuts:
    def __init__(self, stock: SampleWork) -> None:
        from loaderbench_runtime.speedup.libraries import all_patches  # these need torch
        from loaderbench_runtime.speedup.shortcuts import Shortcuts

        self._stock, self._shortcuts = stock, Shortcuts(all_patches())

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        with self._shortcuts.in_use():
            return self._stock.from_bytes(encoded, target)
