"""A clip at its fastest: from the nearest keyframe, only the frames wanted, scaled early."""

from typing import Any

import numpy as np
import torch

from loaderbench_runtime.own_function import applied
from loaderbench_runtime.processing import Work, own_function
from loaderbench_runtime.video.decoders import decoder_for
from loaderbench_runtime.video.transforms import drawn_numbers, drawn_square


class Tuned:
    def __init__(self, work: Work) -> None:
        self._steps, self._open = work.steps, decoder_for(work.decoder, work.decoding)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        """An array of T x H x W x 3, and its target."""
        video = self._open(encoded)
        frames = video.scaled(drawn_numbers(video.count, self._steps), self._steps[0])
        if function := own_function(self._steps):
            return applied(function, torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2)), target
        square = drawn_square(frames[0].shape[1], frames[0].shape[0], self._steps)
        return np.stack([frame[square] for frame in frames]), target
