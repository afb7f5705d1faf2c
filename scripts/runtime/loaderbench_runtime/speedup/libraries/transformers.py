"""Hugging Face's feature extractors and image processors, remembered."""

import re
import sys
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.speedup.cache.batches import stacked
from loaderbench_runtime.speedup.cache.calls import PureCall
from loaderbench_runtime.speedup.cache.functions import remembering
from loaderbench_runtime.speedup.worker_memory import (
    BATCH_MEMORY,
    is_worker_process,
    stacked_for_sending,
)

_OTHERS = ("torch", "torchvision", "torchaudio", "PIL", "scipy")
# These treat each image of a batch by itself, unless they pad. So does one that adds no method.
_IMAGE_BY_IMAGE = re.compile(r"(Bit|Blip|CLIP|ConvNext|DeiT|Siglip|ViT)ImageProcessor(Fast|Pil)?")
_SHARED_MODULES = ("transformers.image_processing_", "transformers.utils")


def _classes() -> dict[str, Any]:
    names = ("transformers.feature_extraction_utils", "transformers.image_processing_base")
    return {name: sys.modules[name].BatchFeature for name in names if name in sys.modules}


def _is_image(value: Any) -> bool:
    return type(value).__module__.startswith("PIL.") and hasattr(value, "getpalette")


def _are_arrays(value: Any) -> bool:
    """A processor also takes paths and URLs, whose content may change."""
    if type(value) in (list, tuple):
        return bool(value) and all(map(_are_arrays, value))
    return type(value) in (np.ndarray, torch.Tensor) or _is_image(value)


def _parts_of(value: Any) -> Any:
    if type(value) in _classes().values():
        return type(value).__module__, vars(value)
    if _is_image(value) and not getattr(value, "tile", None):
        from loaderbench_runtime.speedup.libraries.pillow.deferred import array_of

        palette = value.getpalette(None) if value.palette else None
        # Its key must not depend on how its pixels happen to be held.
        pixels = np.ascontiguousarray(array_of(value)).reshape(value.height, value.width, -1)
        pixels.flags.writeable = False
        return value.mode, pixels, palette, repr(value.info)
    return None


def _build(parts: Any) -> Any:
    vars(features := object.__new__(_classes()[parts[0]])).update(parts[1])
    return features


def _call_of(library: Any, processor: Any, *settings: Any) -> PureCall:
    defaults = {
        name: value
        for base in reversed(type(processor).__mro__)
        for name, value in vars(base).items()
        if isinstance(value, int | float | list | dict) and name[0] != "_"
    }
    name = f"transformers.{type(processor).__name__}"
    settings = library.__qualname__, processor, defaults, settings
    return PureCall(name, settings, _OTHERS, parts_of=_parts_of, build=_build, may_draw=True)


def _extract(library: Any, processor: Any, /, *arguments: Any, **keywords: Any) -> Any:
    name = next((each for each in ("images", "raw_speech", "audio") if each in keywords), "")
    given: Any = arguments[0] if arguments else keywords.get(name)
    others = {key: each for key, each in keywords.items() if key != name or arguments}
    if not _are_arrays(given) or arguments[2:] or others.get("masks_path"):  # which DETR's reads
        return library(processor, *arguments, **keywords)
    each: Any
    for each in given if type(given) in (list, tuple) else [given]:
        if _is_image(each) and type(processor).__module__.startswith("transformers."):
            each.load()  # as the library would. A damaged file raises only the first time
    is_split = type(given) is list and given[1:] and not arguments[1:]
    if is_split and _takes_each_alone(processor, given, others):
        features = _image_by_image(library, processor, given, others)
        if features is not None:
            return features
    call = _call_of(library, processor, arguments[1:], others)
    return call.result(given, lambda: library(processor, *arguments, **keywords))


def _takes_each_alone(processor: Any, images: list[Any], options: dict[str, Any]) -> bool:
    def setting(name: str) -> Any:
        return options.get(name, getattr(processor, name, None))

    kind = type(processor)
    own = [b for b in kind.__mro__[:-1] if not b.__module__.startswith(_SHARED_MODULES)]
    methods = {n for b in own for n, e in vars(b).items() if callable(e) and type(e) is not type}
    adds_nothing = hasattr(kind, "_preprocess") and methods <= {"__init__", "valid_kwargs"}
    if setting("do_pad") or not (adds_nothing or _IMAGE_BY_IMAGE.fullmatch(kind.__name__)):
        return False
    # Some guess the order of the axes from a batch's first image.
    if all(_is_image(each) and min(each.size) > 4 for each in images):
        return bool(setting("do_convert_rgb")) or len({each.mode for each in images}) == 1
    if not all(type(each) in (np.ndarray, torch.Tensor) and each.ndim == 3 for each in images):
        return False
    return len({(each.dtype, *(min(side, 5) for side in each.shape)) for each in images}) == 1


def _image_by_image(library: Any, processor: Any, images: list[Any], options: Any) -> Any:
    def process(some: list[Any]) -> list[Any]:
        features = library(processor, some, **options)
        rest = {name: each for name, each in vars(features).items() if name != "data"}
        values = features["pixel_values"]
        return [(each, type(values) is list, type(features).__module__, rest) for each in values]

    results = _call_of(library, processor, "each", options).results(images, process)
    if results is None:
        return None
    values, (_first, is_list, module, rest) = [each[0] for each in results], results[0]
    if not is_list and len({each.shape for each in values}) > 1:
        return None  # the library then raises
    return _build(
        (module, {"data": {"pixel_values": values if is_list else _batch_of(values)}} | rest)
    )


def _batch_of(values: list[Any]) -> Any:
    """A collate function most often sends it on as it is, so it is made in shared memory."""
    batch, first = NotImplemented, values[0]
    if (
        is_worker_process()
        and BATCH_MEMORY.is_on
        and torch.is_tensor(first)
        and first.is_contiguous()
    ):
        with suppress(Exception):
            batch = stacked_for_sending(values)
    return stacked(values) if batch is NotImplemented else batch


PATCHES = [
    remembering(f"transformers.{module}", name, _extract)
    for module, name in [
        ("image_processing_utils", "BaseImageProcessor+.preprocess"),
        ("feature_extraction_sequence_utils", "SequenceFeatureExtractor+.__call__"),
    ]
]
