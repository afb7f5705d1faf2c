"""A clip of frames, and where in a video and in its picture it is taken."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

DECODERS_WITHOUT_ROTATION = ("torchcodec",)


@dataclass(frozen=True)
class Clip:
    """A clip of every `stride`th frame, scaled to `short_side`, with one square cut from all."""

    frames: int = 16
    stride: int = 4
    size: int = 224
    short_side: int = 256  # 0 keeps the frames' size, for a function of the user's

    def last_start(self, count: int) -> int:
        return max(0, count - 1 - self.stride * (self.frames - 1))

    def numbers(self, start: int, count: int) -> list[int]:
        """A video that is too short repeats its last frame."""
        return [min(start + self.stride * n, count - 1) for n in range(self.frames)]

    def scaled(self, width: int, height: int) -> tuple[int, int]:
        short = min(width, height)
        wanted = self.short_side or short
        return round(width * wanted / short), round(height * wanted / short)


@dataclass(frozen=True)
class RandomPlace:
    """A random start and a random square. Without this step, both are in the middle."""


TRANSFORMS = {"frames": (Clip(), RandomPlace())}


def is_random(steps: Sequence[Any]) -> bool:
    return RandomPlace() in steps


def _place(last: int, steps: Sequence[Any]) -> int:
    return random.randint(0, last) if is_random(steps) else last // 2


def drawn_numbers(count: int, steps: Sequence[Any]) -> list[int]:
    return steps[0].numbers(_place(steps[0].last_start(count), steps), count)


def drawn_square(width: int, height: int, steps: Sequence[Any]) -> tuple[slice, slice]:
    """Draws the rows and columns of the square in a frame that has been scaled."""
    top, left = (_place(side - steps[0].size, steps) for side in (height, width))
    return slice(top, top + steps[0].size), slice(left, left + steps[0].size)
