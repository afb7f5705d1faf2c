"""The steps for a whole batch at once, on any device, in the same few launches whatever its size.

A worker only reads headers and makes the random draws. The device does all the work on pixels.
"""

import io
import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image, JpegImagePlugin

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.boxes import moved
from loaderbench_runtime.images.decoding import as_rgb, turn_of
from loaderbench_runtime.images.resampling import cropped_and_resized
from loaderbench_runtime.images.transforms import (
    Cutout,
    RandomFlip,
    Step,
    is_geometric,
    shown_box,
    size_after,
    split_crop,
)

GROUP_PIXELS = 2**24  # decoded at once, which bounds the device's memory


class Draw(NamedTuple):
    """The random draws for one image. All are integers, so that a batch's travel as one tensor."""

    length: int  # of its stored bytes
    is_jpeg: int  # if not, those are its pixels, 3 x H x W
    width: int
    height: int
    left: int  # these four are the crop
    top: int
    across: int
    down: int
    flipped: int
    cutout_left: int
    cutout_top: int


class Undecoded(NamedTuple):
    stored: torch.Tensor  # every sample's bytes, end to end
    draws: torch.Tensor


class Batched:
    def __init__(self, steps: Sequence[Step], task: str, decoding: Decoding = Decoding()) -> None:
        self._decoding = decoding
        self._steps, self._crop = steps, split_crop(steps)[0]
        self._cutout = next((step.size for step in steps if isinstance(step, Cutout)), 0)
        self._moves_boxes = task == "boxes" and is_geometric(steps)

    def pack(self, samples: Sequence[tuple[Any, Any]]) -> tuple[Undecoded, list[Any]]:
        """Packs pairs of bytes and target. It runs in a worker, and touches no device."""
        stored, draws, targets = zip(*(self._drawn(*each) for each in samples), strict=True)
        joined = torch.frombuffer(bytearray().join(stored), dtype=torch.uint8)
        return Undecoded(joined, torch.tensor(draws)), list(targets)

    def _drawn(self, stored: Any, target: Any) -> tuple[Any, Draw, Any]:
        image: Image.Image = Image.open(io.BytesIO(stored := bytes(stored)))
        # torchcodec applies an EXIF rotation even where the boxes need the pixels as stored.
        is_jpeg = _is_plain_jpeg(image) and not turn_of(image)
        if not is_jpeg:
            image = as_rgb(image, self._decoding)
            stored = np.asarray(image).transpose(2, 0, 1).tobytes()
        box, size = shown_box(*image.size, self._steps), size_after(image.size, self._steps)
        flipped = RandomFlip() in self._steps and random.random() < 0.5
        cutout = (random.randint(0, max(0, side - self._cutout)) for side in size)
        draw = Draw(len(stored), is_jpeg, *image.size, *box, flipped, *cutout)
        return stored, draw, moved(target, box, size, flipped) if self._moves_boxes else target

    def finish(self, batch: Undecoded, device: torch.device) -> torch.Tensor:
        """Decodes a batch to N x 3 x H x W. The work may still be queued on the device's stream."""
        draws = [Draw(*each) for each in batch.draws.tolist()]
        stored = batch.stored.split([draw.length for draw in draws])
        on_device, parts = batch.draws.to(device), []
        for group in _groups(draws):
            images = _decoded(stored[group], draws[group], device)
            columns: Any = Draw(*on_device[group].T)
            if self._crop:
                rows = sum(draw.down for draw in draws[group])
                parts.append(cropped_and_resized(images, columns, rows, self._crop.size))
            else:
                parts.append(self._flipped_and_cut_out(torch.stack(images), columns))
        return torch.cat(parts)

    def _flipped_and_cut_out(self, images: torch.Tensor, draws: Any) -> torch.Tensor:
        if RandomFlip() in self._steps:
            images = torch.where(draws.flipped.bool()[:, None, None, None], images.flip(3), images)

        def covered(first: torch.Tensor, axis: int) -> torch.Tensor:
            places = torch.arange(images.shape[axis], device=images.device) - first[:, None]
            return (places >= 0) & (places < self._cutout)

        if not self._cutout:
            return images
        rows, columns = covered(draws.cutout_top, 2), covered(draws.cutout_left, 3)
        return images.masked_fill(rows[:, None, :, None] & columns[:, None, None, :], 0)


def _is_plain_jpeg(image: Image.Image) -> bool:
    """Whether nvJPEG takes the file. Any other would fail its whole batch."""
    if image.format != "JPEG":
        return False
    return image.mode == "L" or (image.mode == "RGB" and JpegImagePlugin.get_sampling(image) >= 0)


def _groups(draws: Sequence[Draw]) -> Iterator[slice]:
    first = pixels = 0
    for number, draw in enumerate(draws):
        pixels += draw.width * draw.height
        if pixels > GROUP_PIXELS and number > first:
            yield slice(first, number)
            first, pixels = number, draw.width * draw.height
    yield slice(first, None)


@cache
def _jpeg_decoder() -> Any:
    """torchcodec has it from 0.16 on, and torchvision deprecates its own from 0.29 on."""
    try:
        from torchcodec.decoders import decode_jpeg
    except (ImportError, RuntimeError):  # the second if it does not fit this torch
        from torchvision.io import decode_jpeg
    return decode_jpeg


def _decoded(
    stored: Sequence[torch.Tensor], draws: Sequence[Draw], device: torch.device
) -> list[torch.Tensor]:
    if device.type == "cuda":
        # nvJPEG writes from a stream of its own, into memory that ours may have just let go.
        torch.cuda.current_stream(device).synchronize()
    jpegs = [each for each, draw in zip(stored, draws, strict=True) if draw.is_jpeg]
    images = iter(_jpeg_decoder()(jpegs, mode="RGB", device=device) if jpegs else [])
    return [
        next(images) if draw.is_jpeg else each.to(device).view(3, draw.height, draw.width)
        for each, draw in zip(stored, draws, strict=True)
    ]
