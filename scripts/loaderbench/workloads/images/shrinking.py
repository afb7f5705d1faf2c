"""Shrinks an image once, before ingestion."""

import hashlib
import io

import numpy as np
from PIL import Image

from loaderbench.workloads.contract import Usable

QUALITY = 90


def shrunk(image: Usable, encoded: bytes, short_side: int) -> Usable:
    """Shrinks an image as torchvision's Resize would. One that is small enough keeps its bytes."""
    stored = image.extent
    if min(stored) <= short_side:
        return image
    width, height = (short_side * side // min(stored) for side in stored)
    source = Image.open(io.BytesIO(encoded))
    # The decoder may halve a large photo, which leaves the filter twice the pixels that it needs.
    _mode, region = source.draft(None, (2 * width, 2 * height)) or (None, None)
    small = source.convert("L" if source.mode == "L" else "RGB").resize(
        (width, height), Image.Resampling.BILINEAR, region
    )
    output = io.BytesIO()
    Image.fromarray(np.asarray(small)).save(output, "JPEG", quality=QUALITY)  # without metadata
    jpeg, scale = output.getvalue(), (width / stored[0], height / stored[1])
    conversion = image.conversion if image.encoded else None
    return image._replace(
        encoded=jpeg,
        sha256=hashlib.sha256(jpeg).digest(),
        extent=(width, height),
        conversion=conversion,
        scale=scale,
    )
