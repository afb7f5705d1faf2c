"""From an image to normalised floats in one pass, by a table that the user's own steps fill."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image

from loaderbench_runtime.images.shortcuts.deferred import is_large_rgb, pixels_of
from loaderbench_runtime.images.shortcuts.geometry import RESIZING
from loaderbench_runtime.images.shortcuts.opencv import opencv
from loaderbench_runtime.images.shortcuts.patching import Patch, current, note_use, suspended

FLOATS = "making tensors"
_LIBRARIES = ("torchvision", "timm")
_TO_TENSOR = {"ToTensor", "MaybeToTensor", "PILToTensor", "MaybePILToTensor", "ToImage"}
_CASTS = {"ToDtype", "ConvertImageDtype", "ToPureTensor"}
_GEOMETRY = {"RandomResizedCrop", "Resize", "CenterCrop", "RandomHorizontalFlip"}
_SMOOTH = ("bilinear", "bicubic")
_MOST_TABLES = 64
_tables: dict[Any, torch.Tensor] = {}


def _name_of(step: Any) -> str:
    """The name of a library's step, or "" for the user's own, subclasses included."""
    kind = type(step)
    return kind.__name__ if kind.__module__.partition(".")[0] in _LIBRARIES else ""


def _compose(compose: Any, *inputs: Any, **keywords: Any) -> Any:
    if len(inputs) != 1 or keywords:
        return NotImplemented
    value, steps = inputs[0], list(compose.transforms)
    while steps:
        if _name_of(steps[0]) in _TO_TENSOR and is_large_rgb(value):
            steps = _with_geometry_first(steps)
            if _name_of(steps[0]) in _TO_TENSOR:
                count = _leading(steps, {*_CASTS, "Normalize"})
                value, steps = _by_table(steps[:count], value), steps[count:]
                continue
        if not _name_of(step := steps.pop(0)):
            current().notes.unknown_steps.add(getattr(step, "__name__", type(step).__name__))
        value = step(value)
    return value


def _leading(steps: Sequence[Any], names: set[str]) -> int:
    """Counts the first step and those of the names that follow it directly."""
    return next((n for n in range(1, len(steps)) if _name_of(steps[n]) not in names), len(steps))


def _with_geometry_first(steps: list[Any]) -> list[Any]:
    """Moves a crop or a resize of the tensor in front of its making, where it spares decoding."""
    count = _leading(steps, _CASTS)
    if count == len(steps) or RESIZING not in current().names:
        return steps
    step = steps[count]
    method = getattr(step, "interpolation", "bilinear")
    is_like_pillow = getattr(step, "antialias", True) is True
    if (
        _name_of(step) in _GEOMETRY
        and is_like_pillow
        and getattr(method, "value", method) in _SMOOTH
    ):
        return [step, *steps[:count], *steps[count + 1 :]]
    return steps


def _to_tensor(pic: Any) -> Any:
    from torchvision.transforms import functional

    return _by_table([functional.to_tensor], pic) if is_large_rgb(pic) else NotImplemented


def _by_table(steps: Sequence[Callable[[Any], Any]], image: Image.Image) -> Any:
    """Applies steps that map each value of each channel by itself."""
    table = _table_of(steps)
    if table.dtype not in (torch.float32, torch.uint8):
        return _unchanged(steps, image)
    pixels, values = pixels_of(image), table.numpy()
    result = torch.empty((3, *pixels.shape[:2]), dtype=table.dtype, device="cpu")
    if cv2 := opencv():
        for plane, row, place in zip(cv2.split(pixels), values, result.numpy(), strict=True):
            cv2.LUT(plane, row, place)
    else:
        for channel, place in enumerate(result.numpy()):
            values[channel, 0].take(pixels[..., channel], out=place, mode="wrap")
    note_use(FLOATS)
    return result if type(table) is torch.Tensor else result.as_subclass(type(table))


def _table_of(steps: Sequence[Any]) -> torch.Tensor:
    """What the steps make of an image that has every value in every channel: 3 x 1 x 256."""
    key = (torch.get_default_dtype(), *map(_settings_of, steps))
    if (table := _tables.get(key)) is None:
        if len(_tables) > _MOST_TABLES:
            _tables.clear()
        ramp = Image.frombytes("RGB", (256, 1), np.arange(256, dtype=np.uint8).repeat(3).data)
        made = _unchanged(steps, ramp)
        table = _tables[key] = made.contiguous().as_subclass(type(made))
    return table


def _settings_of(step: Any) -> tuple[Any, ...]:
    """Goes by values, since some datasets build their steps anew for each sample."""
    own = vars(step)
    figures = (_as_bytes(own[name]) for name in ("mean", "std") if name in own)
    return type(step), str(own.get("dtype")), own.get("scale"), *figures


def _as_bytes(figures: Any) -> bytes:
    return np.array(figures.tolist() if torch.is_tensor(figures) else figures, float).tobytes()


def _unchanged(steps: Sequence[Callable[[Any], Any]], value: Any) -> Any:
    with suspended():
        for step in steps:
            value = step(value)
    return value


PATCHES = [
    Patch(FLOATS, "torchvision.transforms", "Compose", "__call__", _compose),
    Patch(FLOATS, "torchvision.transforms.v2", "Compose", "forward", _compose),
    Patch(FLOATS, "torchvision.transforms.functional", "", "to_tensor", _to_tensor),
]
