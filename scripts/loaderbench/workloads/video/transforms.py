"""A clip of frames, and where in a video and in its picture it is taken."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from loaderbench.errors import UserError
from loaderbench.model.media import PYAV, Facts
from loaderbench.model.transforms import TransformSpec
from loaderbench.workloads.steps import always_stacked, built_in_steps

FACTS = Facts(
    transform="frames",
    heft=8,
    decoders={"pyav": ["av>=18"], "torchcodec": ["torchcodec>=0.10"], "decord": ["decord"]},
    decoders_without_rotation=("torchcodec",),
    tool=PYAV,
    unit="frames",
    content="frames",
    markers=32,
)


@dataclass(frozen=True)
class Clip:
    """Every `stride`th frame, scaled to `short_side`, and one square cut from all of them."""

    frames: int = 16
    stride: int = 4
    size: int = 224
    short_side: int = 256

    def last_start(self, count: int) -> int:
        return max(0, count - 1 - self.stride * (self.frames - 1))

    def numbers(self, start: int, count: int) -> list[int]:
        """A video that is too short repeats its last frame."""
        return [min(start + self.stride * n, count - 1) for n in range(self.frames)]

    def scaled(self, width: int, height: int) -> tuple[int, int]:
        short = min(width, height)
        return round(width * self.short_side / short), round(height * self.short_side / short)


@dataclass(frozen=True)
class RandomPlace:
    """Of the start and of the square. Without this step, both are in the middle."""


TRANSFORMS = {"frames": (Clip(), RandomPlace())}
batch_form = always_stacked


def steps_of(spec: TransformSpec) -> tuple[Any, ...]:
    clip, *others = built_in_steps(TRANSFORMS, spec)
    if "short_side" not in spec.changes:
        clip = replace(clip, short_side=round(clip.size * Clip.short_side / Clip.size))
    if clip.size > clip.short_side:
        raise UserError(f"size ({clip.size}) must not be past short_side ({clip.short_side}).")
    return (clip, *others)


def without_randomness(steps: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(steps[:1])


def is_random(steps: Sequence[Any]) -> bool:
    return RandomPlace() in steps


def sample_bytes(steps: Sequence[Any]) -> int:
    return 3 * steps[0].frames * steps[0].size ** 2


def units_of(size: tuple[int, int], steps: Sequence[Any]) -> float:
    return steps[0].frames


def _place(last: int, steps: Sequence[Any]) -> int:
    return random.randint(0, last) if is_random(steps) else last // 2


def drawn_numbers(count: int, steps: Sequence[Any]) -> list[int]:
    return steps[0].numbers(_place(steps[0].last_start(count), steps), count)


def drawn_square(width: int, height: int, steps: Sequence[Any]) -> tuple[slice, slice]:
    """Rows and columns of a frame that has been scaled."""
    top, left = (_place(side - steps[0].size, steps) for side in (height, width))
    return slice(top, top + steps[0].size), slice(left, left + steps[0].size)
