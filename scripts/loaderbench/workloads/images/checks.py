"""Compares images that a loader delivered while timed with a reference decode by Pillow."""

import io
import math
import multiprocessing
import os
import random
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from loaderbench.linux import die_with_parent
from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.contract import LoadSpec
from loaderbench.workloads.fingerprints import fingerprints
from loaderbench.workloads.images.crop_search import (
    Box,
    FoundCrop,
    Pixels,
    candidates,
    refine,
    render,
)
from loaderbench.workloads.images.transforms import (
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
    split_crop,
)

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
FINGERPRINTS_COMPARED, FINGERPRINT_TOLERANCE = 300, 24
BLANK_TOLERANCE, NARROWEST = 12, 32


class Match(NamedTuple):
    error: float
    tolerance: float
    crop: FoundCrop | None = None

    @property
    def holds(self) -> bool:
        return self.error <= self.tolerance


def obstacle(spec: LoadSpec) -> str | None:
    if spec.mixed_sizes and not spec.steps:
        return f"'{spec.transform}' needs images of one size; use train or eval"
    return None


def samples_to_keep(steps: Sequence[Step]) -> int:
    """Per epoch. Finding a random crop takes a search, so fewer of those are compared."""
    return 3 if _needs_search(steps) else 16


def _needs_search(steps: Sequence[Step]) -> bool:
    return isinstance(split_crop(steps)[0], RandomCrop)


def form_fault(
    dtype: str, shape: list[int], size: tuple[int, int], steps: Sequence[Step]
) -> str | None:
    crop = split_crop(steps)[0]
    wanted = [3, crop.size, crop.size] if crop else [3, size[1], size[0]]
    if dtype != "torch.uint8":
        return f"images of type {dtype}, not torch.uint8"
    return None if shape == wanted else f"an image of shape {tuple(shape)}, not {tuple(wanted)}"


def check_content(
    kept: Sequence[tuple[int, bytes, NDArray[np.uint8]]], steps: Sequence[Step]
) -> ContentCheck:
    """`kept` holds an id, its stored JPEG and the 3 x H x W pixels that were delivered for it."""
    processes = min(MOST_PROCESSES, len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(
        processes, multiprocessing.get_context("fork"), die_with_parent
    ) as pool:
        found = [(each, pool.submit(compare, jpeg, pixels, steps)) for each, jpeg, pixels in kept]
    matches = [(sample_id, future.result()) for sample_id, future in found]
    wrong = [sample_id for sample_id, match in matches if not match.holds]
    # The search can miss a true crop, so one miss among several is not held against a loader.
    excused = 1 if _needs_search(steps) and len(matches) > 2 else 0
    faults = []
    if len(wrong) > excused:
        faults.append(
            f"wrong pixels in {len(wrong)} of {len(matches)} images compared with "
            f"the reference (id {wrong[0]})"
        )
    errors = [match.error for _id, match in matches if math.isfinite(match.error)]
    return ContentCheck(len(matches), wrong, float(np.mean(errors)) if errors else None, faults)


def fingerprint_fault(
    ids: Sequence[int], prints: NDArray[np.uint8], dataset: StoredDataset, steps: Sequence[Step]
) -> str | None:
    """`prints` are from the middle row of green, of every sample of every epoch."""

    def green_of(place: int) -> NDArray[np.int16]:
        image = Image.open(io.BytesIO(dataset.encoded(ids[place]))).convert("RGB")
        return np.asarray(image.getchannel("G"), np.int16)

    def some(places: list[int]) -> list[int]:
        return random.SystemRandom().sample(places, min(len(places), FINGERPRINTS_COMPARED))

    flat = np.flatnonzero(prints.min(axis=1) == prints.max(axis=1)).tolist()
    # One is enough to know, and many true ones, as on a white ground, must not take long.
    for place in some(flat):
        if not _could_be_flat(green_of(place), int(prints[place, 0])):
            return f"a blank image was delivered for id {ids[place]}, which has no such area"
    compared = [] if steps else some(list(range(len(ids))))
    errors = (np.abs(fingerprints([green_of(n)])[0] - prints[n]).mean() for n in compared)
    wrong = [n for n, error in zip(compared, errors, strict=True) if error > FINGERPRINT_TOLERANCE]
    if len(wrong) > 1:
        return f"wrong pixels in {len(wrong)} of {len(compared)} images (id {ids[wrong[0]]})"
    return None


def _could_be_flat(channel: NDArray[np.int16], value: int) -> bool:
    """Some row must reach it from both sides, since a resize may have averaged its pixels."""
    sides = channel <= value + BLANK_TOLERANCE, channel >= value - BLANK_TOLERANCE
    # The narrowest crop is a quarter of the short side, and a cutout can fill a tiny image.
    least = min(channel.shape) // 16
    return min(channel.shape) < NARROWEST or all(each.sum(axis=1).max() >= least for each in sides)


def compare(jpeg: bytes, pixels: NDArray[np.uint8], steps: Sequence[Step]) -> Match:
    source = Image.open(io.BytesIO(jpeg)).convert("RGB")
    delivered = Image.fromarray(np.ascontiguousarray(pixels.transpose(1, 2, 0)))
    crop, may_flip = split_crop(steps)[0], RandomFlip() in steps
    if isinstance(crop, RandomCrop):
        return _randomly_cropped(source, delivered, crop, may_flip)
    cutout = next((step for step in steps if isinstance(step, Cutout)), None)
    matches = (
        _centre_cropped(source, upright, crop) if crop else _uncropped(source, upright, cutout)
        for upright in [delivered, *([ImageOps.mirror(delivered)] if may_flip else [])]
    )
    return min(matches, key=lambda match: match.error)


def _uncropped(source: Image.Image, delivered: Image.Image, cutout: Cutout | None) -> Match:
    """A black square of the cutout's size must exist, and the rest be the image."""
    pixels = np.asarray(delivered, np.int16)
    difference, in_cutout = np.abs(pixels - np.asarray(source, np.int16)).sum(axis=2), 0
    if cutout:
        side = [min(cutout.size, extent) for extent in pixels.shape[:2]]
        if not (is_black_square := _window_sums(pixels.sum(axis=2), *side) == 0).any():
            return Match(math.inf, DECODE_TOLERANCE)
        in_cutout = _window_sums(difference, *side)[is_black_square].max()
    return Match(float(difference.sum() - in_cutout) / pixels.size, DECODE_TOLERANCE)


def _window_sums(values: NDArray[np.generic], height: int, width: int) -> NDArray[np.int64]:
    total = np.pad(values.astype(np.int64).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    rows = total[height:] - total[:-height]
    return rows[:, width:] - rows[:, :-width]


def _centre_cropped(source: Image.Image, delivered: Image.Image, crop: CentreCrop) -> Match:
    side = min(source.size) * crop.size / crop.short_side
    left, top = (source.width - side) / 2, (source.height - side) / 2
    box: Box = (left, top, left + side, top + side)
    wanted = render(delivered, _compared_side(box))
    match = _match(source, wanted, FoundCrop(box, False))
    if not match.holds:  # libraries round the crop's edges differently, by up to a pixel or so
        box = refine(source, wanted, box, step=max(1.5 / side, 0.005), bounds=box)
        match = _match(source, wanted, FoundCrop(box, False))
    return match


def _randomly_cropped(
    source: Image.Image, delivered: Image.Image, crop: RandomCrop, may_flip: bool
) -> Match:
    best = Match(math.inf, 0)
    allowed = [each for each in candidates(source, delivered, crop) if may_flip or not each.flipped]
    for box, flipped in allowed[:CANDIDATES_TRIED]:
        upright = ImageOps.mirror(delivered) if flipped else delivered
        side = _compared_side(box)
        wanted = render(upright, side)
        box = refine(source, render(upright, min(side, COMPARED_SIDE // 2)), box, 1 / 32, None)
        box = refine(source, wanted, box, 1 / 128, None)
        best = min(
            best, _match(source, wanted, FoundCrop(box, flipped)), key=lambda match: match.error
        )
        if best.holds:
            break
    return best


def _compared_side(box: Box) -> int:
    extent = min(box[2] - box[0], box[3] - box[1])
    return max(1, min(COMPARED_SIDE, round(extent / SOURCE_PIXELS_PER_CELL)))


def _match(source: Image.Image, wanted: Pixels, crop: FoundCrop) -> Match:
    error = np.abs(render(source, len(wanted), crop.box) - wanted).mean()
    contrast = np.abs(wanted - wanted.mean(axis=(0, 1))).mean()
    return Match(float(error), RESIZE_FLOOR + RESIZE_SHARE * float(contrast), crop)
