"""Follows the DataLoader that asks for a sample: its epochs, and its collate function.

The loader keeps its attributes, and may as well have been built on `faster(dataset)`.
"""

import sys
from typing import Any

from torch.utils.data import default_collate, default_convert, get_worker_info

from loaderbench_runtime.speedup.shortcuts import Shortcuts

_FETCHERS = "torch.utils.data._utils.fetch"
_DEEPEST = 8  # as through a Subset of a ConcatDataset


def join_fetch(shortcuts: Shortcuts) -> bool:
    """Whether the batch will now be collated with the shortcuts."""
    frame: Any = sys._getframe(2)
    for _depth in range(_DEEPEST):
        if frame is None:
            break
        if frame.f_code.co_name == "fetch" and frame.f_globals.get("__name__") == _FETCHERS:
            return _join(frame.f_locals["self"], shortcuts)
        frame = frame.f_back
    return False


def _join(fetcher: Any, shortcuts: Shortcuts) -> bool:
    joined = vars(fetcher).setdefault("_loaderbench_shortcuts", [])  # each epoch has new fetchers
    if shortcuts not in joined:
        joined.append(shortcuts)
        if not (worker := get_worker_info()) or worker.id == 0:
            shortcuts.begin_epoch()
    collate = getattr(fetcher, "collate_fn", default_collate)
    if collate is default_collate or collate is default_convert:
        return False
    if type(collate) is not _NextCollation:
        fetcher.collate_fn = _NextCollation(fetcher, collate, shortcuts)
    return fetcher.collate_fn.shortcuts is shortcuts


class _NextCollation:
    def __init__(self, fetcher: Any, collate: Any, shortcuts: Shortcuts) -> None:
        self._fetcher, self._collate, self.shortcuts = fetcher, collate, shortcuts

    def __call__(self, samples: Any) -> Any:
        self._fetcher.collate_fn = self._collate
        with self.shortcuts.in_use():
            batch = self._collate(samples)
        self.shortcuts.count(0)
        return batch
