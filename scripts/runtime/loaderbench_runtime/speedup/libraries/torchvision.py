"""torchvision's `to_tensor` and `normalize` with fewer copies, and RandAugment's magnitudes."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.speedup.libraries.pillow.deferred import array_of, is_large_rgb
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.scope import entered
from loaderbench_runtime.speedup.self_check import Shortcut

MAKING_TENSORS = Shortcut("making tensors")
NORMALISING = Shortcut("normalising")
MAGNITUDES = Shortcut("keeping RandAugment's magnitudes", is_announced=False)


def _to_tensor(pic: Any) -> Any:
    if not is_large_rgb(pic) or torch.get_default_dtype() != torch.float32:
        return NotImplemented
    result = torch.empty((3, pic.height, pic.width), device="cpu")
    np.copyto(result.numpy(), array_of(pic).transpose(2, 0, 1))
    return result.div_(255)


def _normalize(tensor: Any, mean: Any, std: Any, inplace: Any = False) -> Any:
    if type(tensor) is not torch.Tensor or inplace or tensor.requires_grad or not tensor.is_cpu:
        return NotImplemented
    if tensor.dtype != torch.float32 or tensor.ndim != 3 or not tensor.is_contiguous():
        return NotImplemented
    figures = [each.tolist() if type(each) is torch.Tensor else each for each in (mean, std)]
    if not all(type(each) in (list, tuple) and len(each) == len(tensor) for each in figures):
        return NotImplemented
    if not all(type(each) is float and abs(each) > 1e-30 for each in (*figures[0], *figures[1])):
        return NotImplemented
    mean, std = _columns(*map(tuple, figures))
    return tensor.sub(mean).div_(std)


@lru_cache(64)
def _columns(*figures: tuple[float, ...]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.array(each, np.float32).reshape(-1, 1, 1)) for each in figures]


def _augmentation_space(step: Any, *figures: Any) -> Any:
    if not type(step).__module__.startswith("torchvision."):  # a subclass may change the table
        return NotImplemented
    return _built(step.__class__, torch.get_default_dtype(), *figures)


@lru_cache(64)
def _built(kind: Any, _dtype: torch.dtype, *figures: Any) -> Any:
    with entered(None):
        return kind()._augmentation_space(*figures)


PATCHES = [
    Patch(MAKING_TENSORS, "torchvision.transforms.functional", "to_tensor", _to_tensor),
    Patch(NORMALISING, "torchvision.transforms.functional", "normalize", _normalize),
    *(
        Patch(MAGNITUDES, "torchvision.transforms", f"{n}._augmentation_space", _augmentation_space)
        for n in ("RandAugment", "TrivialAugmentWide", "AutoAugment")
    ),
]
