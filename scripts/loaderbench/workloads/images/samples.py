"""Prepares each image once: proves that it decodes, and re-encodes it only if that is asked for.

JPEG, PNG, WebP, BMP, GIF, TIFF, PPM, AVIF and JPEG 2000 are decoded to RGB. An EXIF rotation is
applied, unless there are boxes in pixels. Transparency goes on white, or on black if its shapes are
white. Deep grey is scaled to 8 bits by one range for all splits, while Pillow reads only the top 8
bits of 16-bit colour. Of several pages, the first is decoded. A file is skipped and listed if it is
unreadable, HEIC included, or past 100 million pixels, 65,500 a side or 512 MiB. Crops and flips
move the boxes, and drop those that end up outside.
"""

import hashlib
import io
import warnings
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin, UnidentifiedImageError

from loaderbench.model.writes import RAW_SHAPE
from loaderbench.workloads.contract import Unusable, Usable
from loaderbench.workloads.images.value_range import is_within, range_for
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import (
    as_rgb,
    finite_values,
    is_deep,
    is_transparent,
    open_rgb,
    turn_of,
    whole_range,
)

MAX_PIXELS = 100_000_000
MAX_SIDE = 65_500  # JPEG's own limit
CONVERTED_QUALITY = 95

# Naming the formats keeps Pillow from handing a disguised file to an outside program.
_READABLE = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "JPEG2000")

Image.MAX_IMAGE_PIXELS = None  # our own limit applies, with its own message


def prepare(
    payload: Any, task: str, keep_bytes: bool = True, value_range: list[float] | None = None
) -> Usable | Unusable:
    """Examines an image. `payload` is a file's bytes, pixels, or a function that makes a file."""
    if isinstance(payload, np.ndarray):
        return _encoded(Image.fromarray(payload), "raw pixels", "PNG" if keep_bytes else "JPEG")
    data = payload() if callable(payload) else payload
    if not data:
        return Unusable("empty file")
    # Annotation tools and COCO give boxes in the pixels as they are stored.
    decoding = Decoding(rotates=task != "boxes", value_range=value_range)
    try:
        with warnings.catch_warnings(action="ignore"):  # about metadata that we do not use
            prepared = _prepare_file(data, decoding, keep_bytes)
    except UnidentifiedImageError:
        return Unusable("not an image that Pillow can read")
    except Exception as error:  # decoders raise many kinds of error on damaged files
        return Unusable(f"unreadable: {error}")
    if callable(payload) and isinstance(prepared, Usable) and prepared.encoded is None:
        return prepared._replace(encoded=data)
    return prepared


def raw_array(encoded: bytes, decoding: Decoding) -> Any:
    return np.asarray(open_rgb(encoded, decoding).resize(RAW_SHAPE[:2]))


def open_image(data: bytes) -> Image.Image:
    Image.init()
    return Image.open(io.BytesIO(data), formats=[each for each in _READABLE if each in Image.OPEN])


def _prepare_file(data: bytes, decoding: Decoding, keep_bytes: bool) -> Usable | Unusable:
    image = open_image(data)
    width, height = image.size
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        return Unusable(
            f"{width:,} x {height:,} pixels is past the limit of {MAX_PIXELS:,} pixels "
            f"and {MAX_SIDE:,} a side"
        )
    if image.format == "JPEG" and not unusual_kind(image):
        image.draft("L", (1, 1))  # still reads every coefficient, so it finds a cut-off file
        image.load()
        return Usable(None, hashlib.sha256(data).digest(), (width, height), None)
    # The further pictures in a camera's MPO file are previews.
    has_pages = image.format != "MPO" and getattr(image, "is_animated", False)
    shown, kind = as_rgb(image, decoding), unusual_kind(image)
    if keep_bytes:
        rotates = decoding.rotates and bool(turn_of(image))
        usable = Usable(None, hashlib.sha256(data).digest(), shown.size, kind, rotates=rotates)
    else:
        usable = _encoded(shown, kind)
    return usable._replace(
        clipping=_clipping(image, decoding) if is_deep(image) else "",
        doubt="have several pages or frames, and loaders decode only the first" * has_pages,
    )


def unusual_kind(image: Image.Image) -> str | None:
    """What sets a file apart from a plain JPEG, which every library decodes alike."""
    traits = {
        "CMYK": image.mode == "CMYK",
        "more than 8 bits": is_deep(image),
        "transparency": is_transparent(image),
        "EXIF rotation": turn_of(image),
    }
    found = " and ".join(name for name, applies in traits.items() if applies)
    if image.format != "JPEG":
        return f"{image.format} with {found}" if found else image.format
    # TurboJPEG, which FFCV uses, refuses chroma layouts that it has no name for.
    if not found and image.mode == "RGB" and JpegImagePlugin.get_sampling(image) == -1:
        return "unusual chroma subsampling"
    return found or None


def _clipping(image: Image.Image, decoding: Decoding) -> str:
    values, (black, white) = finite_values(image), decoding.value_range or whole_range(image)
    least, most = float(values.min()), float(values.max())
    if is_within(least, most, black, white):
        return ""
    wider = range_for(min(least, black), max(most, white), image.mode == "F")
    return (
        f"have values outside {black:g} to {white:g}, which are clipped. To keep them, give every "
        f"split `value_range: {wider[0]:g},{wider[1]:g}`"
    )


def _encoded(image: Image.Image, conversion: str | None, kind: str = "JPEG") -> Usable:
    plain = Image.fromarray(np.asarray(image))  # without any metadata
    plain.save(output := io.BytesIO(), kind, quality=CONVERTED_QUALITY, subsampling=0)
    encoded = output.getvalue()
    return Usable(encoded, hashlib.sha256(encoded).digest(), plain.size, conversion)
