"""Functions that change one image, and whose result therefore still came from its JPEG.

The library computes each as it always does. They only let a later resize or blur be sped up.
"""

from dataclasses import dataclass
from typing import Any

from loaderbench_runtime.images.views import View
from loaderbench_runtime.speedup.libraries.pillow.deferred import (
    ImageSource,
    defer,
    is_pillows,
    plain_twin,
    view_of,
)
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.self_check import Shortcut

TRACING = Shortcut("tracing pixels to their JPEG", "rounded")
_FUNCTIONAL, _V2 = "torchvision.transforms.functional", "torchvision.transforms.v2"
_FUNCTIONS = {
    "PIL.Image": ["Image.convert", "Image.transpose", "Image.transform"],
    "PIL.ImageOps": ["autocontrast", "equalize", "invert", "posterize", "solarize"],
    _FUNCTIONAL: [
        *(f"adjust_{each}" for each in ("brightness", "contrast", "saturation", "hue")),
        "rgb_to_grayscale",
    ],
}
_METHODS_OF_STEPS = {_V2: ["ColorJitter.transform", "RandomGrayscale.transform"]}
_PLAIN = (int, float, str, tuple, list, dict, type(None))  # and no other image, nor a callback


@dataclass(frozen=True)
class _Traced:
    place: int  # of the image among the arguments

    def __call__(self, library: Any, /, *arguments: Any, **keywords: Any) -> Any:
        image: Any
        before, (image, *after) = arguments[: self.place], arguments[self.place :] or [None]
        if is_pillows(image) and image.format == "JPEG":
            image.load()
        view, others = view_of(image), (*after, *keywords.values())
        is_traced = view and view.source.is_from_jpeg and all(isinstance(x, _PLAIN) for x in others)
        if not is_traced or not all(type(x).__module__.startswith(_V2) for x in before):
            return library(*arguments, **keywords)
        if (library.__name__, others) == ("convert", (image.mode,)):  # a copy, which is put off
            return library(*arguments, **keywords)
        result = library(*before, twin := plain_twin(image), *after, **keywords)
        if result is twin:
            return image
        if is_pillows(result) and result.mode in ("RGB", "L") and min(result.size):
            defer(result, View.of(ImageSource(result, is_from_jpeg=True)))
        return result


PATCHES = [
    Patch(TRACING, module, name, _Traced(place), calls_library=True)
    for place, table in enumerate((_FUNCTIONS, _METHODS_OF_STEPS))
    for module, names in table.items()
    for name in names
]
