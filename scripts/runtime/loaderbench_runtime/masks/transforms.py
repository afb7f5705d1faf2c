"""A square of an image and of its mask, and where it is taken."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

IGNORED = 255  # the class of padding, and of pixels that the source marks as unknown


@dataclass(frozen=True)
class Square:
    """The short side is resized to `size` times a share from `scale`, and may then be padded."""

    size: int = 512
    scale: tuple[float, float] = (0.5, 2.0)


@dataclass(frozen=True)
class RandomView:
    """A random scale, place and flip. Without this step, all of the image is shown."""


TRANSFORMS = {"segment": (Square(), RandomView())}


class Geometry(NamedTuple):
    """What was done to a sample. It is the target in a library's batch, by which that is proved."""

    width: int  # after the resize
    height: int
    left: int
    top: int
    is_flipped: int

    def window(self, size: int) -> tuple[int, int, int, int]:
        """The left, top, width and height of the part that is shown."""
        return self.left, self.top, min(size, self.width), min(size, self.height)


def drawn_geometry(own: Sequence[int], steps: Sequence[Any]) -> Geometry:
    square, is_random = steps[0], RandomView() in steps
    factor = random.uniform(*square.scale) / min(own) if is_random else 1 / max(own)
    width, height = (max(1, round(side * square.size * factor)) for side in own)
    if not is_random:
        return Geometry(width, height, 0, 0, 0)
    left, top = (random.randint(0, max(0, side - square.size)) for side in (width, height))
    return Geometry(width, height, left, top, random.getrandbits(1))
