"""Judges what a loader did to the markers: which frames, which crop, and how it drew them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from loaderbench.workloads.draws import shared_draws, unlike
from loaderbench.workloads.video.markers import FRAMES, HEIGHT, ID_BITS, WIDTH, MarkerReading

CROP_TOLERANCE = 3  # pixels of the source, within one clip
SMALLEST_READ, LEAST_SHARE, FEWEST_STARTS = 64, 0.75, 16


def obstacle(steps: Sequence[Any]) -> str | None:
    if steps[0].size < max(SMALLEST_READ, LEAST_SHARE * steps[0].short_side):
        return "markers cannot be read in so small a crop"
    return None


def audit_faults(ids: Sequence[int], stored: Sequence[Any], steps: Sequence[Any]) -> Iterator[str]:
    """Judges the readings of all epochs, in the order of delivery.

    Only the first fault is reliable.
    """
    readings, clip, of_all = (
        [MarkerReading(*each) for each in stored],
        steps[0],
        f"of {len(ids)} clips",
    )
    pairs = zip(ids, readings, strict=True)
    if wrong := sum(set(each.ids) != {number % 2**ID_BITS} for number, each in pairs):
        yield f"{wrong} {of_all} are blank or damaged, or have another video's frames"
    last_start = clip.last_start(FRAMES)
    shown = (each.numbers for each in readings)
    if odd := [n for n in shown if n != clip.numbers(min(n[0], last_start), FRAMES)]:
        yield f"{len(odd)} {of_all} have wrong frames for a stride of {clip.stride}, as {odd[0]}"
    if moving := sum(max(np.ptp(each.x), np.ptp(each.y)) > CROP_TOLERANCE for each in readings):
        yield f"in {moving} {of_all} the crop changes from frame to frame"
    draws = np.array([(each.numbers[0], each.x[0], each.y[0]) for each in readings])
    room = WIDTH - HEIGHT * clip.size / clip.short_side
    yield from unlike(
        "crop", {"place": draws[:, 1]}, {"place": WIDTH / 2 + room * np.linspace(-0.5, 0.5, 1000)}
    )
    if last_start >= FEWEST_STARTS:
        yield from unlike(
            "clip", {"start": draws[:, 0] + 0.5}, {"start": np.arange(last_start + 1)}
        )
        # A crop that is fixed down the frame has too few places for twins to mean anything.
        yield from shared_draws("clip", ids, draws) if clip.size < 0.9 * clip.short_side else ()
