"""Keeps the table of magnitudes that torchvision's RandAugment builds anew for each image."""

from functools import lru_cache
from typing import Any

from loaderbench_runtime.images.shortcuts.patching import ALWAYS, Patch, suspended


def _augmentation_space(step: Any, *figures: Any) -> Any:
    if not type(step).__module__.startswith("torchvision."):  # a subclass may change the table
        return NotImplemented
    return _built(step.__class__, *figures)


@lru_cache(64)
def _built(kind: Any, *figures: Any) -> Any:
    with suspended():
        return kind()._augmentation_space(*figures)


PATCHES = [
    Patch(ALWAYS, "torchvision.transforms", name, "_augmentation_space", _augmentation_space)
    for name in ("RandAugment", "TrivialAugmentWide", "AutoAugment")
]
