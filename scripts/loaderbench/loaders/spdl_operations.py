"""An image's steps as one of FFmpeg's filter graphs, which is how SPDL's examples decode."""

import ctypes
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spdl.io
import torch

from loaderbench.loaders.contract import Batch, LoadSpec, remark
from loaderbench.loaders.transforms import Item, Pipeline
from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.collation import joined
from loaderbench_runtime.images.boxes import moved
from loaderbench_runtime.images.decoding import NEED_NO_TREATMENT
from loaderbench_runtime.images.transforms import (
    Cutout,
    RandomFlip,
    is_geometric,
    shown_box,
    size_after,
)

_SCALER = "bilinear+full_chroma_int"


def stock_pipeline(spec: LoadSpec) -> Any:
    if spec.runs_function or not Pipeline(spec).takes_pil_images:
        return Pipeline(spec)
    if others := sorted(set(spec.decoding.unusual) - NEED_NO_TREATMENT):
        remark(f"Pillow decoded, since FFmpeg would show some images otherwise ({others[0]})")
        return Pipeline(spec)
    try:
        # Its wheel does not look in a conda env. This one library brings all the others.
        for library in Path(sys.prefix, "lib").glob("libavdevice.so"):
            ctypes.CDLL(str(library))
        spdl.io.utils.get_ffmpeg_versions()
    except (OSError, RuntimeError):
        remark("Pillow decoded, since spdl.io found no shared libraries of FFmpeg")
        return Pipeline(spec)
    return _Ffmpeg(spec)


class _Ffmpeg:
    def __init__(self, spec: LoadSpec) -> None:
        self._steps, self._task, self._form = spec.steps, spec.task, spec.batch_form
        self._verify, self.seed = spec.verify, 0  # the seed is the epoch's
        self._moves_boxes = spec.task == "boxes" and is_geometric(self._steps)

    def from_bytes(self, sample_id: Any, encoded: bytes, target: Any) -> Item:
        self._verify(sample_id, encoded, target)
        packets, target = spdl.io.demux_image(encoded), parse_target(target, self._task)
        draws = random.Random(hash((self.seed, int(sample_id))))  # and not the program's
        shown = shown_box(packets.width, packets.height, self._steps, draws)
        size = size_after(shown[2:], self._steps)
        flipped = RandomFlip() in self._steps and draws.random() < 0.5
        # With nothing to scale, it would take a shortcut that repeats the chroma.
        flags = f"{_SCALER}+accurate_rnd" if tuple(size) == shown[2:] else _SCALER
        filters = "crop={2}:{3}:{0}:{1}:exact=1,".format(*shown)
        filters += "scale={}:{}:flags={},format=rgb24".format(*size, flags) + ",hflip" * flipped
        frames = spdl.io.decode_packets(packets, filter_desc=filters)
        pixels = spdl.io.to_torch(spdl.io.convert_frames(frames))
        for step in self._steps:
            if isinstance(step, Cutout):
                top, left = (draws.randint(0, max(0, n - step.size)) for n in pixels.shape[:2])
                pixels.numpy()[top : top + step.size, left : left + step.size] = 0
        if self._moves_boxes:
            target = moved(target, shown, size, flipped)
        return int(sample_id), pixels, target

    def collate(self, items: Sequence[Item]) -> Batch:
        """Joins the frames, and leaves their channels last in memory as FFmpeg decodes them."""
        ids, images, targets = map(list, zip(*items, strict=True))
        if self._form == "stacked":
            return Batch(ids, torch.stack(images).movedim(-1, 1), targets)
        return Batch(ids, joined([each.movedim(-1, 0) for each in images], self._form), targets)
