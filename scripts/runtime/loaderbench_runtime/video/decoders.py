"""The decoders that are compared. Each has a video's `count` of frames, and gives some of them.

`full_size` gives them as T x H x W x 3 in RGB, and `scaled` the same at the clip's scale.
"""

import io
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import interpolate

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.errors import Unsupported
from loaderbench_runtime.video.pyav import PyAv
from loaderbench_runtime.video.transforms import DECODERS_WITHOUT_ROTATION, Clip


class TorchCodec:
    library = "torchcodec"

    def __init__(self, encoded: bytes) -> None:
        from torchcodec.decoders import VideoDecoder

        self._decoder = VideoDecoder(bytes(encoded), dimension_order="NHWC")
        self.count = len(self._decoder)

    def full_size(self, numbers: Sequence[int]) -> Any:
        return self._decoder.get_frames_at(numbers).data.numpy()

    def scaled(self, numbers: Sequence[int], clip: Clip) -> Any:
        """Scales the frames with torch, since torchcodec's own Resize is slower."""
        frames = torch.from_numpy(self.full_size(numbers)).permute(0, 3, 1, 2)
        size = clip.scaled(frames.shape[3], frames.shape[2])[::-1]
        return (
            interpolate(frames, size, mode="bilinear", antialias=True).permute(0, 2, 3, 1).numpy()
        )


class Decord:
    library = "decord"

    def __init__(self, encoded: bytes) -> None:
        self._encoded, self._reader = encoded, self._open(encoded)
        self.count = len(self._reader)

    @staticmethod
    def _open(encoded: bytes, **options: Any) -> Any:
        from decord import VideoReader

        return VideoReader(io.BytesIO(encoded), num_threads=1, **options)

    def full_size(self, numbers: Sequence[int]) -> Any:
        return self._reader.get_batch(numbers).asnumpy()

    def scaled(self, numbers: Sequence[int], clip: Clip) -> Any:
        # It tells a video's size only by decoding a frame.
        width, height = clip.scaled(*self._reader.next().shape[1::-1])
        self._reader = self._open(self._encoded, width=width, height=height)
        return self.full_size(numbers)


DECODERS: dict[str, Any] = {"pyav": PyAv, "torchcodec": TorchCodec, "decord": Decord}


def decoder_for(name: str, decoding: Decoding) -> Any:
    if decoding.rotates and name in DECODERS_WITHOUT_ROTATION:
        raise Unsupported(
            f"{name} would leave rotated videos on their side. It needs them re-encoded upright, "
            "by `keep_bytes: false` in a study or by `convert --no-keep-bytes`"
        )
    return DECODERS[name]
