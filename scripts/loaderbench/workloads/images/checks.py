"""Compares images that a loader delivered while timed with a reference decode by Pillow.

Under `decode` and `augment` the mean difference may be 3 levels. Under the others, on a grid of up
to 28 x 28, it may be 1.5 levels plus 15% of the contrast, which lets any resampling filter pass. A
random crop is searched for, so fewer images are compared and one miss is excused.
"""

import math
import random
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.comparing import compare_all
from loaderbench.workloads.contract import Kept
from loaderbench.workloads.fingerprints import fingerprints_of
from loaderbench.workloads.images.box_checks import agree, are_boxes, could_be_cropped
from loaderbench.workloads.images.crop_search import (
    Box,
    FoundCrop,
    Pixels,
    candidates,
    refine,
    render,
)
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import open_rgb
from loaderbench_runtime.images.transforms import (
    CentreCrop,
    Cutout,
    Pad,
    RandomCrop,
    RandomFlip,
    Resize,
    Size,
    Step,
    central_box,
    is_geometric,
    is_random,
    needs_pillow,
    size_after,
    split_crop,
)
from loaderbench_runtime.spec import LoadSpec

# Errors are mean absolute differences, in levels of 255.
DECODE_TOLERANCE = 3.0
# Resized images are compared on a coarse grid, where resampling filters hardly differ. They may
# be off by a floor plus a share of the image's own contrast.
COMPARED_SIDE = 28
SOURCE_PIXELS_PER_CELL = 3
RESIZE_FLOOR = 1.5
RESIZE_SHARE = 0.15
CANDIDATES_TRIED = 12
FINGERPRINTS_COMPARED, FINGERPRINT_TOLERANCE = 300, 24
BLANK_TOLERANCE, NARROWEST = 12, 32
# A crop that was searched for is known only roughly, and not at all in an image without contrast.
FOUND_CROP_SHARE, LEAST_CONTRAST, MISPLACED_SHARE = 0.06, 8, 0.25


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


def samples_to_keep(spec: LoadSpec) -> int:
    """How many images of an epoch are compared.

    Finding a random crop takes a search, so few are.
    """
    if not _needs_search(spec.steps):
        return 16
    return 12 if spec.task == "boxes" else 3


def _needs_search(steps: Sequence[Step]) -> bool:
    return isinstance(split_crop(steps)[0], RandomCrop)


def form_fault(
    dtype: str, shape: list[int], sizes: Sequence[Size], steps: Sequence[Step]
) -> str | None:
    """Checks the type and shape of delivered images against their stored `sizes`."""
    if needs_pillow(steps):
        return None
    if dtype != "torch.uint8":
        return f"images of type {dtype}, not torch.uint8"
    after = [size_after(size, steps) for size in sizes]
    if Pad() in steps:
        after = [(max(width for width, _ in after), max(height for _, height in after))]
    wrong = (f"(3, {height}, {width})" for width, height in after if shape != [3, height, width])
    return next((f"an image of shape {tuple(shape)}, not {wanted}" for wanted in wrong), None)


def target_holds(delivered: Any, stored: Any, size: Size, steps: Sequence[Step]) -> bool:
    """Whether the target is the stored one.

    Boxes must be where some draw of the transform puts them.
    """
    if not isinstance(stored, list) or not is_geometric(steps):
        return delivered == stored
    if not are_boxes(delivered):
        return False
    crop, after = split_crop(steps)[0], size_after(size, steps)
    if isinstance(crop, RandomCrop):
        return could_be_cropped(delivered, stored, after)
    shown = central_box(*size, crop) if crop else (0, 0, *size)
    rounding = 1.5 + 1.5 * after[0] / shown[2] if crop else 0.5
    flips = {False, RandomFlip() in steps}
    return any(agree(delivered, stored, shown, after, flipped, rounding) for flipped in flips)


def check_content(kept: Sequence[Kept], steps: Sequence[Step]) -> ContentCheck:
    """What was delivered is 3 x H x W pixels."""
    found = compare_all(partial(compare, decoding=kept[0].decoding), kept, steps) if kept else []
    matches = list(zip((each.id for each in kept), found, strict=True))
    wrong = [sample_id for sample_id, match in matches if not match.holds]
    # The search can miss a true crop, so one miss among several is not held against a loader.
    excused = 1 if _needs_search(steps) and len(matches) > 2 else 0
    faults = []
    if len(wrong) > excused:
        faults.append(
            f"wrong pixels in {len(wrong)} of {len(matches)} images compared with "
            f"the reference (id {wrong[0]})"
        )
    faults += _box_faults(kept, [match for _id, match in matches], steps)
    errors = [match.error for _id, match in matches if math.isfinite(match.error)]
    return ContentCheck(len(matches), wrong, float(np.mean(errors)) if errors else None, faults)


def _box_faults(kept: Sequence[Kept], matches: Sequence[Match], steps: Sequence[Step]) -> list[str]:
    """The boxes must have had the crop and the flip that the pixels show."""
    follows = []
    for each, match in zip(kept, matches, strict=True):
        has_boxes = isinstance(each.stored_target, list) and (each.stored_target or each.target)
        if has_boxes and match.holds and match.crop and is_random(steps):
            size = size_after(open_rgb(each.encoded, each.decoding).size, steps)
            if each.delivered[:, : size[1], : size[0]].std(axis=(1, 2)).mean() >= LEAST_CONTRAST:
                left, top, right, bottom = match.crop.box
                shown = left, top, right - left, bottom - top
                slack = FOUND_CROP_SHARE * max(size) + size[0] / shown[2]
                slack = slack if _needs_search(steps) else 1
                places = each.target, each.stored_target, shown, size, match.crop.flipped, slack
                follows.append((each.id, agree(*places)))
    wrong = [sample_id for sample_id, holds in follows if not holds]
    if len(wrong) <= max(1, MISPLACED_SHARE * len(follows)):
        return []
    count = f"{len(wrong)} of {len(follows)} images"
    return [f"the boxes do not follow the pixels in {count} (id {wrong[0]})"]


def fingerprint_fault(
    ids: Sequence[int],
    fingerprints: NDArray[np.uint8],
    dataset: StoredDataset,
    steps: Sequence[Step],
) -> str | None:
    """Finds blank or wrong images by their fingerprints, from each one's middle row of green."""

    def green_of(place: int) -> NDArray[np.int16]:
        image = open_rgb(dataset.encoded(ids[place]), dataset.decoding)
        return np.asarray(image.getchannel("G"), np.int16)

    def some(places: list[int]) -> list[int]:
        return random.SystemRandom().sample(places, min(len(places), FINGERPRINTS_COMPARED))

    flat = np.flatnonzero(fingerprints.min(axis=1) == fingerprints.max(axis=1)).tolist()
    if Pad() in steps:  # the middle of a padded image may be padding
        flat = [place for place in flat if fingerprints[place, 0]]
    # One is enough to know, and many true ones, as on a white ground, must not take long.
    for place in some(flat):
        if not _could_be_flat(green_of(place), int(fingerprints[place, 0])):
            return f"a blank image was delivered for id {ids[place]}, which has no such area"
    compared = [] if steps else some(list(range(len(ids))))
    errors = (np.abs(fingerprints_of([green_of(n)])[0] - fingerprints[n]).mean() for n in compared)
    wrong = [n for n, error in zip(compared, errors, strict=True) if error > FINGERPRINT_TOLERANCE]
    if len(wrong) > 1:
        return f"wrong pixels in {len(wrong)} of {len(compared)} images (id {ids[wrong[0]]})"
    return None


def _could_be_flat(channel: NDArray[np.int16], value: int) -> bool:
    """Whether some row has values on both sides of this one, which a resize could average to it."""
    sides = channel <= value + BLANK_TOLERANCE, channel >= value - BLANK_TOLERANCE
    # The narrowest crop is a quarter of the short side, and a cutout can fill a tiny image.
    least = min(channel.shape) // 16
    return min(channel.shape) < NARROWEST or all(each.sum(axis=1).max() >= least for each in sides)


def compare(
    encoded: bytes,
    pixels: NDArray[np.uint8],
    steps: Sequence[Step],
    decoding: Decoding = Decoding(),
) -> Match:
    source = open_rgb(encoded, decoding)
    delivered = Image.fromarray(np.ascontiguousarray(pixels.transpose(1, 2, 0)))
    crop, may_flip = split_crop(steps)[0], RandomFlip() in steps
    if isinstance(crop, RandomCrop):
        return _randomly_cropped(source, delivered, crop, may_flip)
    if any(isinstance(step, Resize) for step in steps):
        width, height = size_after(source.size, steps)
        if pixels[:, height:].any() or pixels[:, :, width:].any():  # padding is black
            return Match(math.inf, 0)
        delivered = delivered.crop((0, 0, width, height))
    matches = []
    for flipped in {False, may_flip}:
        match = _in_its_place(source, ImageOps.mirror(delivered) if flipped else delivered, steps)
        box = match.crop.box if match.crop else (0, 0, *source.size)
        matches.append(match._replace(crop=FoundCrop(box, flipped)))
    return min(matches, key=lambda match: match.error)


def _in_its_place(source: Image.Image, upright: Image.Image, steps: Sequence[Step]) -> Match:
    if isinstance(crop := split_crop(steps)[0], CentreCrop):
        return _centre_cropped(source, upright, crop)
    if any(isinstance(step, Resize) for step in steps):
        whole = FoundCrop((0, 0, *source.size), False)
        return _match(source, render(upright, _compared_side(whole.box)), whole)
    return _uncropped(source, upright, next((s for s in steps if isinstance(s, Cutout)), None))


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
