"""Compares images that a loader delivered while timed with a reference decode by Pillow."""

import io
import math
import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from loaderbench.loaders import contract
from loaderbench.process.parentage import die_with_parent
from loaderbench.records import Record
from loaderbench.trial.crop_search import Box, Crop, Pixels, candidates, refine, render

# Errors are mean absolute differences, in levels of 255.
DECODE_TOLERANCE = 3.0
# Resized images are compared on a coarse grid, where resampling filters hardly differ. They may
# be off by a floor plus a share of the image's own contrast.
COMPARED_SIDE = 28
SOURCE_PIXELS_PER_CELL = 3
RESIZE_FLOOR = 1.5
RESIZE_SHARE = 0.15
CANDIDATES_TRIED = 12
MOST_PROCESSES = 8


class Match(NamedTuple):
    error: float
    tolerance: float
    crop: Crop | None = None

    @property
    def holds(self) -> bool:
        return self.error <= self.tolerance


def images_to_keep(transform: str) -> int:
    """Per epoch. Finding a random crop takes a search, so fewer of those are compared."""
    return 5 if transform == "train" else 16


def check_pixels(kept: Sequence[tuple[int, bytes, NDArray[np.uint8]]], transform: str) -> Record:
    """`kept` holds an id, its stored JPEG and the 3 x H x W pixels that were delivered for it."""
    processes = min(MOST_PROCESSES, len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(
        processes, multiprocessing.get_context("fork"), die_with_parent
    ) as pool:
        found = [
            (each, pool.submit(compare, jpeg, pixels, transform)) for each, jpeg, pixels in kept
        ]
    matches = [(sample_id, future.result()) for sample_id, future in found]
    wrong = [sample_id for sample_id, match in matches if not match.holds]
    # The search can miss a true crop, so one miss among several is not held against a loader.
    excused = 1 if transform == "train" and len(matches) > 2 else 0
    faults = []
    if len(wrong) > excused:
        faults.append(
            f"wrong pixels in {len(wrong)} of {len(matches)} images compared with "
            f"the reference for '{transform}' (id {wrong[0]})"
        )
    errors = [match.error for _id, match in matches if math.isfinite(match.error)]
    return {
        "compared": len(matches),
        "wrong": wrong,
        "mean_error": float(np.mean(errors)) if errors else None,
        "faults": faults,
    }


def compare(jpeg: bytes, pixels: NDArray[np.uint8], transform: str) -> Match:
    source = Image.open(io.BytesIO(jpeg)).convert("RGB")
    delivered = Image.fromarray(np.ascontiguousarray(pixels.transpose(1, 2, 0)))
    return _COMPARISONS[transform](source, delivered)


def _decoded(source: Image.Image, delivered: Image.Image) -> Match:
    difference = np.asarray(delivered, np.int16) - np.asarray(source, np.int16)
    return Match(float(np.abs(difference).mean()), DECODE_TOLERANCE)


def _augmented(source: Image.Image, delivered: Image.Image) -> Match:
    """A black square of the cutout's size must exist, and the rest be the image or its mirror."""
    pixels = np.asarray(delivered, np.int16)
    side = [min(contract.CUTOUT_SIZE, extent) for extent in pixels.shape[:2]]
    is_black_square = _window_sums(pixels.sum(axis=2), *side) == 0
    if not is_black_square.any():
        return Match(math.inf, DECODE_TOLERANCE)
    errors = []
    for reference in (source, ImageOps.mirror(source)):
        difference = np.abs(pixels - np.asarray(reference, np.int16)).sum(axis=2)
        in_cutout = _window_sums(difference, *side)[is_black_square].max()
        errors.append(float(difference.sum() - in_cutout) / pixels.size)
    return Match(min(errors), DECODE_TOLERANCE)


def _window_sums(values: NDArray[np.generic], height: int, width: int) -> NDArray[np.int64]:
    total = np.pad(values.astype(np.int64).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    rows = total[height:] - total[:-height]
    return rows[:, width:] - rows[:, :-width]


def _centre_cropped(source: Image.Image, delivered: Image.Image) -> Match:
    side = min(source.size) * contract.CROP_SIZE / contract.EVAL_SHORT_SIDE
    left, top = (source.width - side) / 2, (source.height - side) / 2
    box: Box = (left, top, left + side, top + side)
    wanted = render(delivered, _compared_side(box))
    match = _match(source, wanted, Crop(box, False))
    if not match.holds:  # libraries round the crop's edges differently, by up to a pixel or so
        box = refine(source, wanted, box, step=max(1.5 / side, 0.005), bounds=box)
        match = _match(source, wanted, Crop(box, False))
    return match


def _randomly_cropped(source: Image.Image, delivered: Image.Image) -> Match:
    best = Match(math.inf, 0)
    for box, flipped in candidates(source, delivered)[:CANDIDATES_TRIED]:
        upright = ImageOps.mirror(delivered) if flipped else delivered
        side = _compared_side(box)
        wanted = render(upright, side)
        box = refine(source, render(upright, min(side, COMPARED_SIDE // 2)), box, 1 / 32, None)
        box = refine(source, wanted, box, 1 / 128, None)
        best = min(best, _match(source, wanted, Crop(box, flipped)), key=lambda match: match.error)
        if best.holds:
            break
    return best


def _compared_side(box: Box) -> int:
    extent = min(box[2] - box[0], box[3] - box[1])
    return max(1, min(COMPARED_SIDE, round(extent / SOURCE_PIXELS_PER_CELL)))


def _match(source: Image.Image, wanted: Pixels, crop: Crop) -> Match:
    error = np.abs(render(source, len(wanted), crop.box) - wanted).mean()
    contrast = np.abs(wanted - wanted.mean(axis=(0, 1))).mean()
    return Match(float(error), RESIZE_FLOOR + RESIZE_SHARE * float(contrast), crop)


_COMPARISONS = {
    "decode": _decoded,
    "augment": _augmented,
    "eval": _centre_cropped,
    "train": _randomly_cropped,
}
