"""Whether the boxes that a loader delivered follow the pixels."""

from collections.abc import Sequence
from typing import Any

from loaderbench_runtime.images.boxes import Boxes, Region, placed
from loaderbench_runtime.images.transforms import Size


def agree(
    delivered: Boxes, stored: Boxes, shown: Region, size: Size, flipped: bool, tolerance: float
) -> bool:
    """Whether the boxes are those of this crop, in order. A mere sliver may be there or not."""
    waiting = list(delivered)
    for box in placed(stored, shown, size, flipped):
        if waiting and waiting[0][4] == box[4] and _distance(waiting[0], box) <= tolerance:
            del waiting[0]
        elif min(box[2:4]) > tolerance:
            return False
    return not waiting


def _distance(one: Sequence[float], other: Sequence[float]) -> float:
    moves = [one[axis] - other[axis] for axis in (0, 1)]
    moves += [moves[axis] + one[2 + axis] - other[2 + axis] for axis in (0, 1)]
    return max(map(abs, moves))


def could_be_cropped(delivered: Boxes, stored: Boxes, size: Size) -> bool:
    """Whether the boxes could come from some crop, which is all that can be said without it."""
    labels = (box[4] for box in stored)
    return all(
        label in labels and min(x, y) > -1 and x + width < size[0] + 1 and y + height < size[1] + 1
        for x, y, width, height, label in delivered
    )


def are_boxes(target: Any) -> bool:
    return isinstance(target, list) and all(
        isinstance(box, list) and len(box) == 5 and all(isinstance(n, int | float) for n in box)
        for box in target
    )
