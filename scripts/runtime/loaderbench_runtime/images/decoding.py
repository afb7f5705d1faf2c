"""From an image file to RGB pixels: orientation, depth and transparency, alike for every loader."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from loaderbench_runtime.decoding import Decoding

with suppress(ImportError):  # PyPI's Pillow reads AVIF itself, and conda-forge's does not
    import pillow_avif  # noqa: F401

# Kinds of file that libraries' own decoders show as we do, with nothing to apply afterwards.
NEED_NO_TREATMENT = frozenset({"PNG", "BMP", "raw pixels", "unusual chroma subsampling"})
_ORIENTATION_TAG = 0x0112
_NEARLY_WHITE = 250


class Turn(NamedTuple):
    """An EXIF orientation, as what makes the stored pixels upright. The axes are swapped first."""

    swaps_axes: bool
    mirrors_across: bool
    mirrors_down: bool

    def applied(self, pixels: Any) -> Any:
        """A view of an array of H x W x 3."""
        pixels = pixels.swapaxes(0, 1) if self.swaps_axes else pixels
        return pixels[:: -1 if self.mirrors_down else 1, :: -1 if self.mirrors_across else 1]


_TURNS = {
    2: (Turn(False, True, False), Image.Transpose.FLIP_LEFT_RIGHT),
    3: (Turn(False, True, True), Image.Transpose.ROTATE_180),
    4: (Turn(False, False, True), Image.Transpose.FLIP_TOP_BOTTOM),
    5: (Turn(True, False, False), Image.Transpose.TRANSPOSE),
    6: (Turn(True, True, False), Image.Transpose.ROTATE_270),
    7: (Turn(True, True, True), Image.Transpose.TRANSVERSE),
    8: (Turn(True, False, True), Image.Transpose.ROTATE_90),
}
_TRANSPOSITIONS = dict(_TURNS.values())


def turn_of(image: Image.Image) -> Turn | None:
    """An image's EXIF turn, or None. Load a PNG first, since its tag may follow its pixels."""
    orientation = image.getexif().get(_ORIENTATION_TAG) if "exif" in image.info else None
    return _TURNS[orientation][0] if orientation in _TURNS else None


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith("I") or image.mode == "F"


def is_transparent(image: Image.Image) -> bool:
    return image.mode in ("RGBA", "LA", "PA") or "transparency" in image.info


def whole_range(image: Image.Image) -> Sequence[float]:
    """The black and the white of a deep image, in a dataset for which no range was found."""
    return (0, 1) if image.mode == "F" else (0, 65535)


def finite_values(image: Image.Image) -> Any:
    return np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)


def open_rgb(encoded: Any, decoding: Decoding) -> Image.Image:
    return as_rgb(Image.open(io.BytesIO(encoded)), decoding)


def as_rgb(image: Image.Image, decoding: Decoding) -> Image.Image:
    image.load()
    if decoding.rotates and (turn := turn_of(image)):
        image = image.transpose(_TRANSPOSITIONS[turn])
        image.info.pop("exif")  # or a user's transform might turn it again
    if is_deep(image):
        image = _in_eight_bits(image, *decoding.value_range or whole_range(image))
    elif is_transparent(image):
        image = _flattened(image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _in_eight_bits(image: Image.Image, black: float, white: float) -> Image.Image:
    """Scales deep pixels by a range. Pillow's own conversion would clip every value at 255."""
    scaled = (finite_values(image).clip(black, white) - black) * (255 / (white - black))
    return Image.fromarray(scaled.round().astype(np.uint8))


def _flattened(image: Image.Image) -> Image.Image:
    """The image on white, or on black if its shapes are white and would vanish."""
    shown = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    darkest: Any = shown.getextrema()
    if min(least for least, _most in darkest) >= _NEARLY_WHITE and image.getbbox():
        return Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
    return shown
