"""Boxes follow the pixels. Each is [x, y, width, height, class index], in pixels of its image."""

from collections.abc import Iterator, Sequence
from typing import Any

from loaderbench_runtime.images.transforms import Size

Boxes = Sequence[Sequence[Any]]
Region = Sequence[float]  # left, top, width, height


def moved(boxes: Boxes, shown: Region, size: Size, flipped: bool) -> list[list[Any]]:
    """Moves boxes into an image of `size` that shows a region of theirs.

    Those outside are dropped.
    """
    return [box for box in placed(boxes, shown, size, flipped) if box[2] > 0 and box[3] > 0]


def placed(boxes: Boxes, shown: Region, size: Size, flipped: bool) -> Iterator[list[Any]]:
    def place(edge: float, axis: int) -> float:
        return size[axis] * min(1.0, max(0.0, (edge - shown[axis]) / shown[2 + axis]))

    for x, y, width, height, label in boxes:
        left, right = place(x, 0), place(x + width, 0)
        top, bottom = place(y, 1), place(y + height, 1)
        yield [size[0] - right if flipped else left, top, right - left, bottom - top, label]
