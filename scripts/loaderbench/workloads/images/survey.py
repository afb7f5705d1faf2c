"""A look at a few images, which tells masks from photos and finds the range of deep pixels."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from loaderbench.model.understood import Doubt
from loaderbench.workloads.images.samples import MAX_PIXELS, open_image
from loaderbench.workloads.images.value_range import range_for
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import as_rgb, finite_values, is_deep

FLAT_COLOURS, FLAT_SHARE = 16, 0.9
ENOUGH_PLAIN_IMAGES = 8
DARKEST = 16


def opened_small(data: Any) -> Image.Image | None:
    try:
        image = open_image(data)
        if image.width * image.height > MAX_PIXELS:
            return None
        image.draft(None, (256, 256))
        image.load()
    except Exception:  # preparation will list it, with the reason
        return None
    return image


def is_readable(data: bytes) -> bool:
    return opened_small(data) is not None


def is_flat(data: bytes) -> bool:
    """A few colours cover nearly all of it."""
    if (image := opened_small(data)) is None:
        return False
    pixels = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST)).reshape(64 * 64, -1)
    counts = np.sort(np.unique(pixels, axis=0, return_counts=True)[1])
    return bool(counts[-FLAT_COLOURS:].sum() >= FLAT_SHARE * len(pixels))


def glance_at_depth(payloads: Iterable[Any]) -> tuple[bool, list[str]]:
    """Whether any of the images has more than 8 bits, with notes for the user."""
    brightest: list[int] = []
    for image in _readable(payloads):
        if is_deep(image):
            return True, []
        if len(brightest) < ENOUGH_PLAIN_IMAGES:
            brightest.append(int(np.asarray(as_rgb(image, Decoding())).max()))
        else:
            break
    if not brightest or max(brightest) > DARKEST:
        return False, []
    return False, [
        Doubt(
            f"No pixel that was looked at is brighter than {max(brightest)} of 255. These may be "
            "masks, or colour images with 12 bits in 16, of which Pillow reads only the top 8."
        )
    ]


def value_range_of(payloads: Iterable[Any]) -> tuple[list[float] | None, list[str]]:
    """Finds one range that holds all of the deep images, with notes for the user."""
    extremes, kinds = list[float](), set[bool]()
    for image in filter(is_deep, _readable(payloads)):
        values = finite_values(image)
        extremes += [float(values.min()), float(values.max())]
        kinds.add(image.mode == "F")
    if not extremes:
        return None, []
    black, white = range_for(min(extremes), max(extremes), has_floats=True in kinds)
    notes = [f"Pixel values of {black:g} to {white:g} are scaled to 0 to 255."]
    if len(kinds) > 1:
        notes.append(
            Doubt(
                "Some images hold floats and others whole numbers, and one range scales both. "
                f"`value_range: {black:g},{white:g}` says that this is right."
            )
        )
    return [black, white], notes


def _readable(payloads: Iterable[Any]) -> Iterator[Image.Image]:
    return filter(None, (opened_small(each) for each in payloads if isinstance(each, bytes)))
