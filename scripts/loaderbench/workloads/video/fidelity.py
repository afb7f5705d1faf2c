"""Measures what re-encoding does to a video's pixels."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from loaderbench.workloads.contract import Loss
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.video.pyav import PyAv, all_frames


def loss_of(pairs: Iterable[tuple[bytes, bytes]], steps: Sequence[Any], decoding: Decoding) -> Loss:
    """Compares originals with their copies, in the middle frame and at the clip's scale."""

    def error(original: bytes, copy: bytes) -> float:
        if original == copy:
            return 0
        videos = PyAv(original), PyAv(copy)
        frames = [each.scaled([videos[0].count // 2], steps[0])[0] for each in videos]
        height, width = (min(each.shape[axis] for each in frames) for axis in (0, 1))
        before, after = (each[:height, :width].astype(np.int16) for each in frames)
        return float(np.abs(before - after).mean())

    return Loss(fmean(error(*pair) for pair in pairs))


def is_unusual(data: bytes) -> bool:
    """Whether the video is marked as rotated."""
    try:
        return bool(round(next(all_frames(data)).rotation / 90))
    except Exception:  # preparation will list it, with the reason
        return False
