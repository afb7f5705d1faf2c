"""Measures what shrinking or re-encoding does to the pixels that a transform shows."""

import random
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from loaderbench.workloads.contract import Loss
from loaderbench.workloads.images.samples import open_image, unusual_kind
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import open_rgb
from loaderbench_runtime.images.transforms import Step, resizes, shown_box, size_after

DRAWS = 20  # of crops from each image, for the share that is enlarged


def loss_of(
    pairs: Iterable[tuple[bytes, bytes]], steps: Sequence[Step], decoding: Decoding = Decoding()
) -> Loss:
    """Compares originals with their copies.

    Where no step resizes, it does so at the originals' size.
    """
    draws, errors = random.Random(0), []
    enlarged: tuple[list[bool], list[bool]] = [], []
    for pair in pairs:
        images = [open_rgb(each, decoding) for each in pair]
        whole = images[0].size
        boxes = [shown_box(*whole, steps, draws) for _ in range(DRAWS)]
        size, shown = size_after(whole, steps), []
        for image, found in zip(images, enlarged, strict=True):
            across, down = image.width / whole[0], image.height / whole[1]
            # A pixel is rounding, as where `eval` meets data shrunk to its own short side.
            found += [min(w * across - size[0], h * down - size[1]) < -1 for *_, w, h in boxes]
            left, top, width, height = boxes[0]
            right, bottom = (
                min(image.width, (left + width) * across),
                min(image.height, (top + height) * down),
            )
            part = image.resize(
                size, Image.Resampling.BILINEAR, (left * across, top * down, right, bottom)
            )
            shown.append(np.asarray(part, np.int16))
        errors.append(float(np.abs(shown[0] - shown[1]).mean()))
    if not resizes(steps):
        return Loss(fmean(errors))
    return Loss(fmean(errors), fmean(enlarged[1]), fmean(enlarged[0]))


def is_unusual(data: Any) -> bool:
    """Whether the image is no plain JPEG, by its header alone."""
    if not isinstance(data, bytes):
        return isinstance(data, np.ndarray)
    try:
        image = open_image(data)
        return image.format != "JPEG" or bool(unusual_kind(image))
    except Exception:  # preparation will list it, with the reason
        return False
