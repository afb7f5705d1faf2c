"""Tells without decoding that a JPEG will decode, and then decodes any part of it."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from loaderbench_runtime.images.transforms import Box, Size
from loaderbench_runtime.images.turbo import decode_exactly

_SEQUENTIAL_FRAMES, _SCAN, _END = (0xC0, 0xC1), 0xDA, 0xD9
_LARGEST_SIDE = 65_500  # libjpeg's limit
_SPARE_ROWS = 16  # below a region, since its last rows' chroma is interpolated from them


class ValidJpeg(NamedTuple):
    """A colour JPEG of one complete scan, with tables that libjpeg accepts."""

    encoded: bytes
    size: Size
    size_offset: int  # of the height and the width in the frame's header

    def decode(self, box: Box, divisor: int = 1) -> Any:
        """H x W x 3 of the image reduced by `divisor`, with the values that Pillow gives."""
        if (pixels := decode_exactly(self.encoded, box, divisor)) is not None:
            return pixels
        # Pillow cannot skip to a region, but it stops early if the header says so.
        left, top, width, height = box
        rows = min(self.size[1], (top + height + _SPARE_ROWS) * divisor)
        image = self.as_if_of_size((self.size[0], rows), divisor)
        return np.asarray(image.crop((left, top, left + width, top + height)))

    def as_if_of_size(self, size: Size, divisor: int = 1) -> Image.Image:
        stated = size[1].to_bytes(2, "big") + size[0].to_bytes(2, "big")
        offset, encoded = self.size_offset, self.encoded
        changed = b"".join([encoded[:offset], stated, memoryview(encoded)[offset + 4 :]])
        reduced = math.ceil(size[0] / divisor), math.ceil(size[1] / divisor)
        return Image.frombytes("RGB", reduced, changed, "jpeg", "RGB", "", divisor, 0)


def valid_jpeg(encoded: bytes) -> ValidJpeg | None:
    """None for a file that is greyscale, CMYK, progressive, cut off or otherwise damaged."""
    if not encoded.startswith(b"\xff\xd8"):
        return None
    place, frame = 2, 0
    while encoded[place : place + 1] == b"\xff" and place + 4 < len(encoded):
        marker = encoded[place + 1]
        if marker in _SEQUENTIAL_FRAMES:
            frame = place
        place += 2 + int.from_bytes(encoded[place + 2 : place + 4], "big")
        if marker == _SCAN:
            is_colour = frame and encoded[frame + 9 : frame + 10] == b"\x03"
            return _probed(encoded, frame + 5, place) if is_colour else None
    return None


def _probed(encoded: bytes, size_offset: int, scan: int) -> ValidJpeg | None:
    height, width = (
        int.from_bytes(encoded[n : n + 2], "big") for n in (size_offset, size_offset + 2)
    )
    if not (0 < width <= _LARGEST_SIDE and 0 < height <= _LARGEST_SIDE):
        return None
    if _marker_after_scan(encoded, scan) != _END:
        return None
    header = ValidJpeg(encoded[:scan] + bytes([0xFF, _END]), (width, height), size_offset)
    with suppress(ValueError, OSError):  # a single pixel is enough to find faults in the tables
        header.as_if_of_size((1, 1))
        return header._replace(encoded=encoded)
    return None


def _marker_after_scan(encoded: bytes, scan: int) -> int | None:
    coded = np.frombuffer(encoded, np.uint8)[scan:]
    following = coded[np.flatnonzero(coded[:-1] == 0xFF) + 1]
    markers = following[(following != 0) & (following >> 3 != 0xD0 >> 3)]  # nor a restart
    return int(markers[0]) if len(markers) else None
