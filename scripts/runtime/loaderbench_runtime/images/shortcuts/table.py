"""All shortcuts for images."""

from loaderbench_runtime.images.shortcuts import (
    blur,
    colour,
    floats,
    geometry,
    loading,
    magnitudes,
    warps,
)
from loaderbench_runtime.images.shortcuts.deferred import DECODING

# The exact ones come first, so that the check keeps them when it must drop some.
NAMES = [
    DECODING,
    floats.FLOATS,
    geometry.RESIZING,
    blur.BLUR,
    colour.COLOUR,
    warps.WARPS,
    geometry.REDUCING,
]
PATCHES = [
    patch
    for module in (loading, geometry, floats, colour, blur, warps, magnitudes)
    for patch in module.PATCHES
]
