"""All shortcuts for images."""

from loaderbench_runtime.images.shortcuts import (
    blur,
    geometry,
    hue,
    loading,
    provenance,
    shears,
    torchvision_steps,
)

# Of two patches of one function, the later is asked first.
PATCHES = [
    patch
    for module in (loading, provenance, geometry, hue, blur, shears, torchvision_steps)
    for patch in module.PATCHES
]
