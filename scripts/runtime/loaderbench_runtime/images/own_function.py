"""The user's transform of an image, and of its target if it takes that."""

from typing import Any

import torch
from PIL import Image

from loaderbench_runtime.errors import OWN_TARGETS, Unsupported, remark
from loaderbench_runtime.images.targets import detection_target
from loaderbench_runtime.own_function import applied, as_plain_tensor, blaming_the_transform, ready
from loaderbench_runtime.users_code import accepts


class OwnFunction:
    def __init__(self, function: Any, task: str) -> None:
        self._function, self._has_boxes = function, task == "boxes"
        self._takes_target = self._has_boxes or not accepts(ready(function), 1)
        if self._takes_target and not accepts(ready(function), 2):
            raise Unsupported(
                "your transform must take (image, target) and return both, or the boxes could not "
                "follow the pixels"
                if self._has_boxes
                else "your transform must take an image, or an image and its target"
            )
        if self._takes_target:
            remark(OWN_TARGETS)

    def __call__(self, image: Image.Image, target: Any) -> tuple[torch.Tensor, Any]:
        if not self._takes_target:
            return applied(self._function, image), target
        if self._has_boxes:
            from torchvision.tv_tensors import BoundingBoxes  # in torchvision 0.16 and later

            target = detection_target(target)
            size = image.height, image.width
            target["boxes"] = BoundingBoxes(target["boxes"], format="XYXY", canvas_size=size)
        call = ready(self._function)
        with blaming_the_transform():
            made, target = call(image, target)
            return as_plain_tensor(made), target
