"""An image and its mask as most training scripts make them: both resized whole, then cropped."""

from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from loaderbench_runtime.images.decoding import open_rgb
from loaderbench_runtime.masks.pairs import pair_in
from loaderbench_runtime.masks.transforms import IGNORED, drawn_geometry
from loaderbench_runtime.own_function import as_plain_tensor, blaming_the_transform, ready
from loaderbench_runtime.processing import Work, own_function


class Stock:
    def __init__(self, work: Work) -> None:
        self._steps, self._decoding = work.steps, work.decoding

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, Any]:
        """A tensor of 4 x H x W, whose last plane is the mask, and what was done to both."""
        classes = (pair := pair_in(encoded)).classes()
        image = open_rgb(pair.image, pair.decoding(self._decoding, classes))
        if function := own_function(self._steps):
            return _by_function(ready(function), image, classes), target
        drawn, size = drawn_geometry(image.size, self._steps), self._steps[0].size
        left, top, width, height = drawn.window(size)
        planes = []
        for picture, method, fill in (
            (image, Image.Resampling.BILINEAR, 0),
            (Image.fromarray(classes), Image.Resampling.NEAREST, IGNORED),
        ):
            shown = picture.resize(drawn[:2], method).crop((left, top, left + width, top + height))
            square = Image.new(picture.mode, (size, size), fill)
            square.paste(ImageOps.mirror(shown) if drawn.is_flipped else shown)
            planes.append(torch.from_numpy(np.atleast_3d(np.array(square))).permute(2, 0, 1))
        return torch.cat(planes), list(drawn)


def _by_function(function: Any, image: Image.Image, classes: Any) -> torch.Tensor:
    from torchvision.tv_tensors import Mask  # in torchvision 0.16 and later

    with blaming_the_transform():
        pixels, mask = map(as_plain_tensor, function(image, Mask(classes)))
        mask = mask.reshape(1, *pixels.shape[1:])
        if ((plane := mask.to(pixels.dtype)).double() != mask.double().round()).any():
            raise ValueError(f"its mask must hold whole numbers that fit into {pixels.dtype}")
        return torch.cat([pixels, plane])
