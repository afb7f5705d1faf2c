"""Judges what a loader did to the markers: their content, their detail, and its random draws.

A true loader passes each statistical bound in all but about one in 100,000 audits.
"""

import math
import random
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np

from loaderbench.workloads.draws import MOST_TWINS, TWIN_DISTANCE, shared_draws, unlike
from loaderbench.workloads.images.markers import HEIGHT, WIDTH, MarkerReading, level_of
from loaderbench_runtime.images.transforms import (
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
    central_box,
    random_box,
    size_after,
    split_crop,
)

MOST_DAMAGE = 0.01  # of an image
LEAST_DETAIL = 0.3
PLACE_TOLERANCE = 5  # pixels of the source
DEVIATIONS = 4.6  # for a coin
SMALLEST_READ, NARROWEST_SPREAD = 96, 0.05


def obstacle(steps: Sequence[Step]) -> str | None:
    """Why the markers cannot be read after these steps. Only a user's own figures come to that."""
    if min(size_after((WIDTH, HEIGHT), steps)) < SMALLEST_READ:
        return f"markers cannot be read at under {SMALLEST_READ} pixels"
    if isinstance(crop := split_crop(steps)[0], RandomCrop):
        boxes = _true_boxes(crop)[:500]
        twins = (np.abs(boxes[:, None] - boxes).max(axis=2) < 2 * TWIN_DISTANCE).sum(axis=1) > 1
        spreads = (each.std() / each.mean() for each in _crop_measures(boxes).values())
        if twins.mean() > MOST_TWINS / 4 or min(spreads) < NARROWEST_SPREAD:
            return "the crop's ranges are too narrow for its draws to be told apart on markers"
    return None


def audit_faults(ids: Sequence[int], stored: Sequence[Any], steps: Sequence[Step]) -> Iterator[str]:
    """Judges the readings of all epochs, in the order of delivery.

    Only the first fault is reliable.
    """
    readings, crop = [MarkerReading(*each) for each in stored], split_crop(steps)[0]
    yield from _content_faults(ids, readings)
    yield from _detail_faults(readings)
    boxes = np.array([each[:4] for each in readings])
    if isinstance(crop, RandomCrop):
        yield from shared_draws("crop", ids, boxes)
        yield from unlike("crop", _crop_measures(boxes), _crop_measures(_true_boxes(crop)))
    else:
        box = (
            central_box(WIDTH, HEIGHT, crop)
            if isinstance(crop, CentreCrop)
            else (0, 0, WIDTH, HEIGHT)
        )
        if wrong := np.sum(np.abs(boxes - _centred(box)).max(axis=1) > PLACE_TOLERANCE):
            yield f"{wrong} of {len(ids)} images show another part than the transform's"
    yield from _flip_faults(ids, [each.flipped for each in readings], RandomFlip() in steps)
    for cutout in steps:
        if not isinstance(cutout, Cutout):
            continue
        sides = (crop.size, crop.size) if crop else (WIDTH, HEIGHT)
        yield from _cutout_faults(ids, readings, [side - cutout.size + 1 for side in sides])


def _content_faults(ids: Sequence[int], readings: Sequence[MarkerReading]) -> Iterator[str]:
    if blank := sum(each.width < 1 and abs(each.height) < 1 for each in readings):
        yield f"{blank} of {len(ids)} images are blank, as when a black one stands in for another"
    if damaged := sum(each.damaged_share > MOST_DAMAGE or each.height < 1 for each in readings):
        yield f"{damaged} of {len(ids)} images have damaged pixels"
    if wrong := sum(each.level != level_of(n) for n, each in zip(ids, readings, strict=True)):
        yield f"{wrong} of {len(ids)} images have another sample's pixels, or wrong colours"


def _detail_faults(readings: Sequence[MarkerReading]) -> Iterator[str]:
    for grating in zip(*(each.details for each in readings), strict=True):
        left = [each for each in grating if each is not None]
        if len(left) >= 10 and median(left) < LEAST_DETAIL:
            yield (
                f"resolution is lost: {median(left):.0%} of the fine detail is left, as when an "
                "image is decoded or stored at a smaller size than its crop needs"
            )


def _centred(box: Sequence[float]) -> list[float]:
    left, top, width, height = box
    return [left + width / 2, top + height / 2, width, height]


@cache
def _true_boxes(crop: RandomCrop) -> Any:
    draws = random.Random(0)
    return np.array([_centred(random_box(WIDTH, HEIGHT, crop, draws)) for _ in range(20_000)])


def _crop_measures(boxes: Any) -> dict[str, Any]:
    x, y, width, height = boxes.T
    return {"area": width * height, "shape": width / height, "place across": x, "place down": y}


def _flip_faults(ids: Sequence[int], flips: Sequence[bool], is_wanted: bool) -> Iterator[str]:
    if not (_is_fair(flips) if is_wanted else not any(flips)):
        wanted = "about half" if is_wanted else "none"
        yield f"{sum(flips)} of {len(ids)} images are flipped, and the transform flips {wanted}"
    by_id = sorted(zip(ids, range(len(ids)), flips, strict=True))
    again = [a[2] == b[2] for a, b in pairwise(by_id) if a[0] == b[0]]
    if is_wanted and not _is_fair(again):
        yield "random work is reused across epochs: samples keep their flip"
    if is_wanted and not _is_fair([a == b for a, b in pairwise(flips)]):
        yield "the flip is not drawn for each sample: successive ones share it"


def _is_fair(coins: Sequence[bool]) -> bool:
    return abs(2 * sum(coins) - len(coins)) <= DEVIATIONS * math.sqrt(len(coins))


def _cutout_faults(
    ids: Sequence[int], readings: Sequence[MarkerReading], places: list[int]
) -> Iterator[str]:
    corners = np.array([each.black_corner for each in readings if each.black_corner])
    if len(corners) < len(ids):
        yield f"{len(ids) - len(corners)} of {len(ids)} images have no cutout"
        return
    yield from shared_draws("cutout", ids, corners)
    names = "place across", "place down"
    found, wanted = (
        dict(zip(names, each, strict=True)) for each in (corners.T, map(np.arange, places))
    )
    yield from unlike("cutout", found, wanted)
