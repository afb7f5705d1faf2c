"""Calls the user's transform, and names it in whatever goes wrong there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from PIL import Image

from loaderbench_runtime.errors import OWN_TARGETS, Unsupported, remark
from loaderbench_runtime.images.targets import detection_target
from loaderbench_runtime.users_code import accepts, built_by


class YourTransformError(Exception):
    """An error in the user's transform. Its name shows that the loader is not to blame."""


@contextmanager
def _naming_it() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise YourTransformError(f"{type(error).__name__}: {error}") from error


class OwnFunction:
    def __init__(self, function: Any, task: str) -> None:
        self._given, self._has_boxes = function, task == "boxes"
        with _naming_it():
            self._takes_target = self._has_boxes or not accepts(self._function, 1)
        if self._takes_target and not accepts(self._function, 2):
            raise Unsupported(
                "your transform must take (image, target) and return both, or the boxes could not "
                "follow the pixels"
                if self._has_boxes
                else "your transform must take an image, or an image and its target"
            )
        if self._takes_target:
            remark(OWN_TARGETS)

    @property
    def _function(self) -> Any:
        """The user's function. It is not kept, so that a spawned worker builds its own."""
        return built_by(self._given) if isinstance(self._given, str) else self._given

    def __call__(self, image: Image.Image, target: Any) -> tuple[torch.Tensor, Any]:
        if self._has_boxes:
            from torchvision.tv_tensors import BoundingBoxes  # in torchvision 0.16 and later

            target = detection_target(target)
            size = image.height, image.width
            target["boxes"] = BoundingBoxes(target["boxes"], format="XYXY", canvas_size=size)
        with _naming_it():
            if self._takes_target:
                made, target = self._function(image, target)
            else:
                made = self._function(image)
            if not isinstance(made, torch.Tensor):
                raise TypeError(f"it must return a tensor, and gave a {type(made).__name__}")
        return made.detach().as_subclass(torch.Tensor), target
