"""A clip at its fastest: from the nearest keyframe, only the frames wanted, scaled early."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.video.decoders import decoder_for
from loaderbench.workloads.video.transforms import drawn_numbers, drawn_square


class Tuned:
    def __init__(
        self, steps: Sequence[Any], task: str, decoder: str, decoding: Decoding = Decoding()
    ) -> None:
        self._steps, self._open = steps, decoder_for(decoder, decoding)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        """An array of T x H x W x 3, and its target."""
        video = self._open(encoded)
        frames = video.scaled(drawn_numbers(video.count, self._steps), self._steps[0])
        square = drawn_square(frames[0].shape[1], frames[0].shape[0], self._steps)
        return np.stack([frame[square] for frame in frames]), target
