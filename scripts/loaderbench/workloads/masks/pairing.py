"""What a source's reader needs to join images and masks into samples."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from loaderbench.model.understood import Doubt
from loaderbench.workloads.masks.samples import checked_values
from loaderbench_runtime.masks.pairs import Pair
from loaderbench_runtime.masks.transforms import IGNORED

MOST_NAMED = 12


def glance_at_masks(masks: Iterable[bytes]) -> tuple[bool, bool, list[str]]:
    """Whether the masks are black and white, whether any pixel is ignored, and notes."""
    counts = np.zeros(256, int)
    for mask in masks:
        with suppress(ValueError):  # preparation will list it, with the reason
            counts += np.bincount(checked_values(mask).astype(np.uint8).ravel(), minlength=256)
    values = np.flatnonzero(counts[:IGNORED]).tolist()
    if counts[IGNORED] and values in ([], [0]):
        return True, False, ["The masks are black and white, which are the classes 0 and 1."]
    if not values:
        return False, True, []
    listed = (
        ", ".join(map(str, values)) if len(values) <= MOST_NAMED else f"{values[0]} to {values[-1]}"
    )
    notes = [f"The masks that were looked at have the classes {listed}. {IGNORED} is ignored."]
    if counts[IGNORED] > counts[1:IGNORED].sum() and values[-1] > 2 * MOST_NAMED:
        notes.append(
            Doubt(
                f"Most marked pixels in the masks are {IGNORED}, the ignored class. If the "
                "masks are pictures in shades of grey, save each pixel's class index instead."
            )
        )
    return False, bool(counts[IGNORED]), notes


def packed(image: bytes, mask: bytes, is_binary: bool) -> bytes:
    return Pair(image, mask, is_binary).packed()
