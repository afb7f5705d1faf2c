"""Prepares each pair once: proves that both files decode, and that the mask holds classes."""

import hashlib
import zipfile
from typing import Any

import numpy as np
from PIL import Image

from loaderbench.workloads.contract import Unusable, Usable
from loaderbench.workloads.images import samples as images
from loaderbench_runtime.masks.pairs import Pair, pair_in, values_of


def prepare(
    payload: Any, task: str, keep_bytes: bool = True, value_range: Any = None
) -> Usable | Unusable:
    """Examines a packed pair. Its extent is that of the mask."""
    data = payload() if callable(payload) else payload
    try:
        pair = pair_in(data)
    except zipfile.BadZipFile:
        return Unusable("cut off")
    if isinstance(image := images.prepare(pair.image, task, True, value_range), Unusable):
        return image
    try:
        size = checked_values(pair.mask, pair.is_binary).shape[::-1]
    except ValueError as error:
        return Unusable(f"its mask {error}")
    found = _fitted(image, pair, size)
    if isinstance(found, Unusable):
        return found
    encoded = data if callable(payload) else None
    return found._replace(encoded=encoded, sha256=hashlib.sha256(data).digest(), extent=size)


def _fitted(image: Usable, pair: Pair, size: tuple[int, ...]) -> Usable | Unusable:
    stored_size, image = images.open_image(pair.image).size, image._replace(conversion=None)
    if size not in (stored_size, image.extent):
        return Unusable(
            "its mask has {} x {} pixels, and it has {} x {}".format(*size, *image.extent)
        )
    if image.rotates and stored_size == image.extent:
        doubt = "have an EXIF rotation, and their masks are taken to fit the pixels as stored"
        return image._replace(
            rotates=False, doubt=", and ".join(filter(None, [image.doubt, doubt]))
        )
    return image._replace(rotates=size != stored_size)


def checked_values(data: bytes, is_binary: bool = False) -> Any:
    """A mask's values. A ValueError says what is wrong, in words that follow "its mask"."""
    try:
        mask: Image.Image = images.open_image(data)
        pixels = np.asarray(mask) if mask.width * mask.height <= images.MAX_PIXELS else None
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise ValueError("cannot be read") from error
    if pixels is None:
        raise ValueError(f"is past the limit of {images.MAX_PIXELS:,} pixels")
    if getattr(mask, "is_animated", False):
        raise ValueError("has several pages or frames. Save one mask for each image")
    if mask.format == "JPEG":
        raise ValueError("is a JPEG, which blurs classes. Save the masks as PNG")
    values = values_of(mask)
    if len(mask.getbands()) > 2 and (pixels[..., 1:3] != values[..., None]).any():
        raise ValueError("has colours. Save each pixel's class index, in grey or with a palette")
    if mask.mode[-1] == "A" and np.ptp(pixels[..., -1]) and not np.ptp(values):
        raise ValueError("is drawn in transparency alone. Save each pixel's class index, in grey")
    if values.dtype not in (np.uint8, bool) and (values != values.astype(np.uint8)).any():
        raise ValueError("has values that are no class index from 0 to 255")
    if is_binary and values.dtype != bool and ((values != 0) & (values != 255)).any():
        raise ValueError("has grey values, where the others are black and white")
    return values
