"""Pillow's decoding and geometry, and torchvision's steps on its images."""

from loaderbench_runtime.speedup.libraries.pillow import (
    blur,
    geometry,
    hue,
    loading,
    provenance,
    shears,
)

# Of two patches of one function, the later is asked first.
PATCHES = [
    patch for part in (loading, provenance, geometry, hue, blur, shears) for patch in part.PATCHES
]
