"""Finds the crop of a source image that a delivered image shows.

Libraries draw their own random crops and do not tell them. A coarse search over every allowed
size and place gives candidates, and each is then refined at rising resolution.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from loaderbench_runtime.images.transforms import RandomCrop

Box = tuple[float, float, float, float]  # left, top, right, bottom
Pixels = NDArray[np.float32]

_GRID = 8  # the coarse search compares crops as 8 x 8 cells
_SIZE_STEP = 1.07
_WORKING_SIDE = 128


class FoundCrop(NamedTuple):
    box: Box
    flipped: bool


def render(image: Image.Image, side: int, box: Box | None = None) -> Pixels:
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR, box), np.float32)


def candidates(source: Image.Image, delivered: Image.Image, step: RandomCrop) -> list[FoundCrop]:
    """The best place for each crop size and each flip, likeliest first."""
    cells = np.asarray(delivered.resize((_GRID, _GRID), Image.Resampling.BOX), np.float32)
    templates = np.stack([cells, cells[:, ::-1]]).transpose(0, 3, 1, 2).reshape(2, -1)
    small = source.reduce(max(1, min(source.size) // _WORKING_SIDE))
    scored = []
    for width, height in _crop_sizes(*source.size, step):
        # Half cells, so that windows move in steps of a sixteenth of the crop.
        columns = max(2 * _GRID, round(2 * _GRID * source.width / width))
        rows = max(2 * _GRID, round(2 * _GRID * source.height / height))
        halves = np.asarray(small.resize((columns, rows), Image.Resampling.BOX), np.float32)
        whole = (halves[:-1, :-1] + halves[1:, :-1] + halves[:-1, 1:] + halves[1:, 1:]) / 4
        windows = sliding_window_view(whole, (2 * _GRID - 1,) * 2, axis=(0, 1))[..., ::2, ::2]
        flat = windows.reshape(-1, templates.shape[1])
        errors = np.einsum("ij,ij->i", flat, flat)[:, None] - 2 * flat @ templates.T
        x_step, y_step = source.width / columns, source.height / rows
        for flipped, best in enumerate(errors.argmin(axis=0)):
            y, x = divmod(int(best), windows.shape[1])
            box = x * x_step, y * y_step, (x + 2 * _GRID) * x_step, (y + 2 * _GRID) * y_step
            scored.append((float(errors[best, flipped]), FoundCrop(box, bool(flipped))))
    return [crop for _error, crop in sorted(scored)]


def _crop_sizes(width: int, height: int, step: RandomCrop) -> Iterator[tuple[float, float]]:
    lowest, highest = step.ratio
    smallest_area = step.scale[0] * width * height
    # What libraries fall back on when no draw fits, as in a panorama.
    yield min(width, height * highest), min(height, width / lowest)
    for crop_width in _shrinking(width, math.sqrt(smallest_area * lowest)):
        for crop_height in _shrinking(height, math.sqrt(smallest_area / highest)):
            in_shape = lowest / _SIZE_STEP <= crop_width / crop_height <= highest * _SIZE_STEP
            if in_shape and crop_width * crop_height * _SIZE_STEP**2 >= smallest_area:
                yield crop_width, crop_height


def _shrinking(start: float, least: float) -> Iterator[float]:
    while start * _SIZE_STEP >= least:
        yield start
        start /= _SIZE_STEP


def refine(source: Image.Image, wanted: Pixels, box: Box, step: float, bounds: Box | None) -> Box:
    """Moves edges while the error falls. `step` is the first move, as a share of the crop's side.

    `bounds`, if given, is a box whose edges those of the result stay within a step of.
    """
    side = len(wanted)
    limits = np.array([source.width, source.height] * 2, float)
    edges = np.clip(box, 0, limits)
    extent = np.tile(edges[2:] - edges[:2], 2)
    low, high = np.zeros(4), limits
    if bounds:
        low, high = (
            np.maximum(low, bounds - step * extent),
            np.minimum(high, bounds + step * extent),
        )

    def error(trial: NDArray[np.float64]) -> float:
        if min(trial[2:] - trial[:2]) < 0.5:
            return math.inf
        return float(np.square(render(source, side, tuple(trial)) - wanted).mean())

    least = error(edges)
    # Each edge alone, then each opposite pair together.
    moves = np.vstack([np.eye(4), [[1, 0, 1, 0], [0, 1, 0, 1]]])
    for size in (step, step / 2, step / 4):
        for _round in range(4):
            before = least
            for move in (*moves, *-moves):
                trial = np.clip(edges + move * size * extent, low, high)
                if (found := error(trial)) < least:
                    edges, least = trial, found
            if least == before:
                break
    left, top, right, bottom = map(float, edges)
    return left, top, right, bottom
