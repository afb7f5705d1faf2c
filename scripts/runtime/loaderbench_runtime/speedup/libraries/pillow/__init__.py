"""Pillow's decoding and geometry, and torchvision's steps on its images.

An image stops counting as a JPEG's once code that `faster` does not know has reached its pixels,
since that may have pasted a mask into it. Greyscale, CMYK and progressive JPEGs are decoded by
Pillow as before. Resizing needs AVX2, and the tables for hues take up to 128 MB, which forked
workers share. A worker uses a batch's memory again only once no tensor shows it, so you may keep
any batch.
"""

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
