"""A clip as most training scripts make it: frames at their full size, then torchvision."""

from importlib import import_module
from typing import Any

import torch
from torchvision.transforms.v2.functional import resize

from loaderbench_runtime.own_function import applied
from loaderbench_runtime.processing import Work, own_function
from loaderbench_runtime.video.decoders import decoder_for
from loaderbench_runtime.video.transforms import drawn_numbers, drawn_square


class Stock:
    def __init__(self, work: Work) -> None:
        self._steps, self._open = work.steps, decoder_for(work.decoder, work.decoding)
        import_module(self._open.library)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, Any]:
        video = self._open(encoded)
        frames = torch.from_numpy(video.full_size(drawn_numbers(video.count, self._steps)))
        width, height = self._steps[0].scaled(frames.shape[2], frames.shape[1])
        frames = resize(frames.permute(0, 3, 1, 2), [height, width], antialias=True)
        if function := own_function(self._steps):
            return applied(function, frames), target
        rows, columns = drawn_square(width, height, self._steps)
        return frames[:, :, rows, columns].transpose(0, 1), target
